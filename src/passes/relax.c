/* Deletes what only the final link made unnecessary.
 *
 *         bl   veneer                      bl   f
 *         nop
 *         b.eq 1f                          b.ne 3f
 *         b    2f
 *     1:  ...                          1:  ...
 *     2:  b    3f
 *
 * The back end shortens addresses first. Layout checks each short form against its final distance. */
#include "analysis/liveness.h"
#include "arch.h"
#include "check/check.h"
#include "layout/layout.h"
#include "passes/tidy.h"

static bool is_high_part(const struct program *prog, const struct form *form)
{
    const struct field *field = field_of(prog->arch, form->field);
    return field->part == PART_HIGH && !field->is_slice && !(form->flags & FORM_PINNED);
}

/* Where the low part is zero, hand-written code may do without it. */
static bool may_stand_alone(const struct program *prog, target to)
{
    enum { PAGE_BITS = 12 };
    const struct place *place = target_place(prog, to);
    const struct block *block = block_holding(prog, to);
    const struct section *section = block ? block->function->section : &prog->elf.sections.at[place->section];
    return (!section->index || section->in.sh_addralign >= 1 << PAGE_BITS) &&
           address_of(prog, to) % (1 << PAGE_BITS) == 0;
}

/* The high part of an address is no argument and no result, so it is dead unless an instruction names its register. */
static void delete_unused_parts(struct pass_run *run, const struct liveness *uses, struct block *block)
{
    struct program *prog = run->prog;
    struct emitter nothing = { .prog = prog };
    regset named = live_out(uses, block);
    for (u32 i = block->count; i--;) {
        const struct insn *insn = &block->insns[i];
        const struct form *form = form_of(prog, insn);
        if (is_high_part(prog, form) && !any_reg(form->writes & named) && !may_stand_alone(prog, insn->target) &&
            may_change(run, "high part"))
            splice(block, i, 1, &nothing);
        else
            named = live_before(uses, insn, named);
    }
}

static void shorten_addresses(struct pass_run *run)
{
    u64 changes = run->tally->changes;
    run->prog->arch->relax(run);
    if (changes == run->tally->changes)
        return;
    struct liveness *uses = compute_named_uses(run->prog);
    for_each_function(function, run->prog)
        if (!function->rigid)
            for_each_block(block, function)
                delete_unused_parts(run, uses, block);
    free_liveness(uses);
}

static bool is_needed_nop(const struct program *prog, const struct block *block, u32 kept, u32 index)
{
    const struct insn *before = kept ? &block->insns[kept - 1] : NULL;
    return before && index + 1 < block->count && prog->arch->must_separate &&
           prog->arch->must_separate(form_of(prog, before), form_of(prog, &block->insns[index + 1]));
}

static void delete_nops(struct pass_run *run, struct block *block)
{
    u32 kept = 0;
    for (u32 i = 0; i < block->count; i++)
        if (form_of(run->prog, &block->insns[i])->kind != INSN_NOP || is_needed_nop(run->prog, block, kept, i) ||
            !may_change(run, "nop"))
            block->insns[kept++] = block->insns[i];
    block->count = kept;
}

void relax(struct pass_run *run)
{
    shorten_addresses(run);
    struct snapshot *before = take_snapshot(run->prog, BY_JUMPS);
    for_each_function(function, run->prog)
        for (struct block *block = function->first; block && !function->rigid; block = block->next)
            delete_nops(run, block);
    shorten_branches(run);
    size_jumps(run->prog);
    if (run->is_last && run->prog->arch->resize_jump) {
        order_for_short_jumps(run);
        borrow_nearby_endings(run);
    }
    check_same_paths(before, "relax");
}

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
#include "passes/relax/relax.h"
#include "analysis/liveness.h"
#include "arch.h"
#include "check/check.h"
#include "ir/slices.h"
#include "ir/unwind.h"
#include "layout/layout.h"
#include "passes/tidy.h"

static bool is_high_part(const struct program *prog, struct gist gist)
{
    const struct field *field = field_of(prog->arch, gist.field);
    return field->part == PART_HIGH && !field->is_slice && !(gist.flags & FORM_PINNED);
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

static bool has_high_part(const void *prog, const struct block *block)
{
    for_each_insn(insn, block)
        if (insn->target && is_high_part(prog, gist_of(prog, insn)))
            return !block->function->rigid;
    return false;
}

/* Without `uses`, only what the block itself overwrites is known to be dead. */
static regset named_before(const struct program *prog, const struct liveness *uses, const struct insn *insn,
                           regset after)
{
    const struct form *form = form_of(prog, insn);
    if (uses)
        return live_before(uses, insn, after);
    return form->kind != INSN_PLAIN || landing_pad_id(prog, insn) ? ALL_REGS : (after & ~form->writes) | form->reads;
}

/* The high part of an address is no argument and no result, so it is dead unless an instruction names its register. */
static void delete_unused_parts(struct pass_run *run, const struct liveness *uses, struct block *block)
{
    struct program *prog = run->prog;
    struct emitter nothing = { .prog = prog };
    regset named = uses ? live_out(uses, block) : ALL_REGS;
    for (u32 i = block->count; i--;) {
        const struct insn *insn = &block->insns[i];
        const struct form *form = form_of(prog, insn);
        if (is_high_part(prog, gist_of(prog, insn)) && !any_reg(form->writes & named) &&
            !may_stand_alone(prog, insn->target) && may_change(run, "high part"))
            splice(block, i, 1, &nothing);
        else
            named = named_before(prog, uses, insn, named);
    }
}

static void shorten_addresses(struct pass_run *run)
{
    enum { BLOCKS_FOR_ONE = 1000 }; /* Fewer parts than one in so many blocks are not worth a look at the whole. */
    u64 before = run->tally->changes;
    run->prog->arch->relax(run);
    u64 shortened = run->tally->changes - before;
    if (!shortened)
        return;
    block_vec blocks = blocks_where(run->prog, has_high_part, run->prog);
    for_each(block, &blocks)
        delete_unused_parts(run, nullptr, *block);

    u64 deleted = run->tally->changes - before - shortened;
    if (blocks.count && shortened >= deleted + run->prog->blocks.count / BLOCKS_FOR_ONE) {
        struct liveness *uses = compute_named_uses(run->prog);
        for_each(block, &blocks)
            delete_unused_parts(run, uses, *block);
        free_liveness(uses);
    }
    free(blocks.at);
}

static bool is_needed_nop(const struct program *prog, const struct block *block, u32 kept, u32 index)
{
    const struct insn *before = kept ? &block->insns[kept - 1] : nullptr;
    return before && index + 1 < block->count && prog->arch->must_separate &&
           prog->arch->must_separate(form_of(prog, before), form_of(prog, &block->insns[index + 1]));
}

static bool has_nop(const void *prog, const struct block *block)
{
    for_each_insn(insn, block)
        if (gist_of(prog, insn).kind == INSN_NOP)
            return !block->function->rigid;
    return false;
}

static void delete_nops(struct pass_run *run, struct block *block)
{
    u32 kept = 0;
    for (u32 i = 0; i < block->count; i++)
        if (gist_of(run->prog, &block->insns[i]).kind != INSN_NOP || is_needed_nop(run->prog, block, kept, i) ||
            !may_change(run, "nop"))
            block->insns[kept++] = block->insns[i];
    block->count = kept;
}

void relax(struct pass_run *run)
{
    shorten_addresses(run);
    struct snapshot *before = take_snapshot(run->prog, BY_JUMPS);
    block_vec blocks = blocks_where(run->prog, has_nop, run->prog);
    for_each(block, &blocks)
        delete_nops(run, *block);
    free(blocks.at);
    if (run->smallest && run->is_last)
        turn_branches(run);
    if (run->is_last && !run->prog->arch->resize_jump)
        order_for_fewer_jumps(run);
    shorten_branches(run);
    size_jumps(run->prog);
    if (run->is_last && run->prog->arch->resize_jump) {
        order_for_short_jumps(run);
        borrow_nearby_endings(run);
    }
    check_same_paths(before, "relax");
}

/* Global entries that nothing uses, and addresses whose distance from the TOC pointer is now settled.
 *
 *     f:  addis r2,r12,..             f:  addis r9,r2,count@ha
 *         addi  r2,r2,..                  stw   r3,count@l(r9)
 *         stw   r3,count(r2)              ld    r4,slot(r2)
 *         addis r4,r2,slot@ha
 *         ld    r4,slot@l(r4)
 *
 * Closing the padding before RELRO puts a page between the TOC and the data after it, so each `addis` that the linker
 * deleted there comes back, in a register that is free. */
#include "analysis/liveness.h"
#include "passes/pass.h"
#include "ppc64/words.h"
#include "support/bitset.h"

static u64 *find_targets(const struct program *prog)
{
    u64 *targets = new_bitset(prog->blocks.count);
    for_each_function(function, prog) {
        if (function->falls_through)
            set_bit(targets, function->next->first->id);
        for_each_block(block, function)
            for_each_insn(insn, block)
                if (kind_of(insn->target) == TARGET_BLOCK)
                    set_bit(targets, insn->target);
    }
    return targets;
}

/* Calls then go to the function's first block, so that it has one entry. */
static void delete_global_entries(struct pass_run *run)
{
    struct program *prog = run->prog;
    u64 *targets = find_targets(prog), *emptied = new_bitset(prog->function_count);
    for_each_function(function, prog) {
        struct block *first = function->first;
        if (!function->rigid && first->count == 1 && first->next && is_global_entry(form_of(prog, first->insns)) &&
            !first->escapes && !test_bit(targets, first->id) && may_change(run, "global entry")) {
            first->count = 0;
            set_bit(emptied, function->id);
        }
    }
    for_each_function(function, prog)
        for_each_block(block, function)
            for_each_insn(insn, block) {
                const struct block *to = target_block(prog, insn->target);
                if (to && test_bit(emptied, to->function->id) && to == to->function->first->next && !to->alignment)
                    insn->target = to->function->first->id;
            }
    free(targets);
    free(emptied);
}

/* The input addresses that will still be in reach of r2. */
struct window {
    u64 start, end;
};

static struct window settled_window(const struct program *prog)
{
    u64 toc = address_of(prog, prog->anchor);
    struct window window = { toc - TOC_BIAS, toc + TOC_BIAS };
    const Elf64_Phdr *relro = segment_of_type(&prog->elf, PT_GNU_RELRO);
    if (relro && window.start - relro->p_vaddr < relro->p_memsz)
        window.end = MIN(window.end, relro->p_vaddr + relro->p_memsz);
    return window;
}

static bool is_in_window(const struct program *prog, struct window window, target to)
{
    const struct place *place = target_place(prog, to);
    const struct section *section = place ? &prog->elf.sections.at[place->section] : NULL;
    u64 size = window.end - window.start;
    return section && !is_rebuilt(section) && section->address - window.start < size &&
           address_of(prog, to) - window.start < size;
}

static bool is_far(const struct program *prog, struct window window, const struct insn *insn)
{
    return form_of(prog, insn)->field == FIELD_TOC && !is_in_window(prog, window, insn->target);
}

struct lengthener {
    struct pass_run *run;
    struct window window;
    struct liveness *liveness;
};

/* r0 cannot be a base. Equal code should get the same register, so the order is fixed. */
static unsigned free_base(regset live)
{
    static const u8 order[] = { 12, 11, 9, 10, 8, 7, 6, 5, 4, 3 };
    for (size_t i = 0; i < COUNT_OF(order); i++)
        if (!has_reg(live, order[i]))
            return order[i];
    for (unsigned reg = 31; reg >= 14; reg--)
        if (!has_reg(live, reg))
            return reg;
    return NO_REG;
}

static void lengthen_block(struct lengthener *l, struct block *block)
{
    struct program *prog = l->run->prog;
    struct emitter out = { .prog = prog };
    regset live = live_out(l->liveness, block);
    for (u32 i = block->count; i--;) {
        struct insn *insn = &block->insns[i];
        live = live_before(l->liveness, insn, live);
        if (!is_far(prog, l->window, insn))
            continue;
        unsigned scratch = own_scratch(form_of(prog, insn));
        scratch = scratch == NO_REG ? free_base(live) : scratch;
        if (scratch == NO_REG || !may_change(l->run, "addis restored"))
            continue;
        if (scratch != form_of(prog, insn)->dest)
            block->function->disturbed |= reg_bit(scratch);
        out.model = *insn;
        emit_toc_pair(&out, insn, scratch);
        splice(block, i, 1, &out);
    }
    free(out.insns.at);
}

static void lengthen_far_addresses(struct pass_run *run, struct window window)
{
    struct lengthener l = { run, .window = window };
    for_each_function(function, run->prog)
        for (struct block *block = function->first; block && !function->rigid; block = block->next) {
            bool has_far = false;
            for_each_insn(insn, block)
                has_far |= is_far(run->prog, window, insn);
            if (has_far && !l.liveness)
                l.liveness = compute_liveness(run->prog);
            if (has_far)
                lengthen_block(&l, block);
        }
    if (l.liveness)
        free_liveness(l.liveness);
}

/* Whether r2 is the TOC pointer throughout. ELFv1 loads the callee's before an indirect call. */
static bool keeps_toc(const struct program *prog, const struct block *block)
{
    for_each_insn(insn, block)
        if (has_reg(form_of(prog, insn)->writes, PPC_TOC) && !is_call(form_of(prog, insn)))
            return false;
    return true;
}

/* The shared part of the pass then deletes the `addis` that nothing needs. */
static void shorten_near_addresses(struct pass_run *run, struct window window, struct block *block)
{
    struct program *prog = run->prog;
    for_each_insn(insn, block) {
        const struct form *form = form_of(prog, insn);
        if (form->field == FIELD_TOC_LOW && !form->step && !has_reg(form->writes & ~reg_bit(form->dest), form->base) &&
            is_in_window(prog, window, insn->target) && keeps_toc(prog, block) && may_change(run, "addis"))
            insn->form = ppc64_form(prog, with_base(word_in(form->bytes), PPC_TOC), FIELD_TOC);
    }
}

void ppc64_relax(struct pass_run *run)
{
    if (is_unlinked(&run->prog->elf))
        return;
    struct window window = settled_window(run->prog);
    delete_global_entries(run);
    lengthen_far_addresses(run, window);
    for_each_function(function, run->prog)
        for (struct block *block = function->first; block && !function->rigid; block = block->next)
            shorten_near_addresses(run, window, block);
}

void ppc64_adjust_symbol(const struct program *prog, Elf64_Sym *symbol, const struct block *block)
{
    while (!block->count && fall_through(prog, block))
        block = fall_through(prog, block);
    bool has_entry = block->count && is_global_entry(form_of(prog, block->insns));
    if (PPC64_LOCAL_ENTRY_OFFSET(symbol->st_other) && !has_entry && !block->function->rigid)
        symbol->st_other &= ~STO_PPC64_LOCAL_MASK;
}

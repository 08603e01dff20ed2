/* Settles which addresses r2 reaches in one instruction.
 *
 *     stw   r3,count(r2)              addis r12,r2,count@ha
 *     addis r4,r2,text@ha             stw   r3,count@l(r12)
 *     addi  r4,r4,text@l              addi  r4,r2,text
 *
 * Closing the padding before RELRO puts a page between the TOC and the data after it, so no 64 KiB can hold both. But
 * r2 is only a base, and may point anywhere. It goes to the 64 KiB that the code names most often, usually strings.
 * Every other address gets its `addis` back, in a register that is free. */
#include "analysis/liveness.h"
#include "ir/history.h"
#include "ir/unwind.h"
#include "passes/pass.h"
#include "ppc64/words.h"

enum { TOC_ALIGNMENT = 256, TOC_REACH = 2 * TOC_BIAS };

struct toc {
    struct pass_run *run;
    struct program *prog;
    u32 *groups; /* By section: equal, and not 0, for those that will keep their distance. */
};

static bool splits_between(const struct elf_file *elf, const struct section *a, const struct section *b)
{
    if (is_large_hole(a, b))
        return true;
    for_each(segment, &elf->segments) {
        u64 edge = segment->p_vaddr + (segment->p_type == PT_GNU_RELRO ? segment->p_memsz : 0);
        if ((segment->p_type == PT_LOAD || segment->p_type == PT_GNU_RELRO) && a->in.sh_addr < edge &&
            edge <= b->in.sh_addr)
            return true;
    }
    return false;
}

static u32 *find_groups(const struct elf_file *elf)
{
    u32 *groups = allocate(elf->sections.count, sizeof *groups), group = 1;
    const struct section *previous = nullptr;
    for_each(entry, &elf->by_address) {
        const struct section *section = *entry;
        group += is_rebuilt(section) || (previous && splits_between(elf, previous, section));
        groups[section->index] = is_rebuilt(section) ? 0 : group;
        previous = section;
    }
    return groups;
}

static u32 group_of(const struct toc *t, target to)
{
    const struct place *place = target_place(t->prog, to);
    return place ? t->groups[place->section] : 0;
}

static bool is_in_reach(const struct toc *t, target to)
{
    const struct program *prog = t->prog;
    return group_of(t, to) && group_of(t, to) == group_of(t, prog->anchor) &&
           fits_signed((i64)(address_of(prog, to) - address_of(prog, prog->anchor)), 16);
}

/* Moving r2. */

/* The loader does so to find its own address. */
static bool counts_from_toc_blindly(const struct form *form)
{
    bool is_access = form->flags & (FORM_LOADS | FORM_STORES);
    bool has_index = is_access && opcode_of(word_in(form->bytes)) == 31 && rb_of(word_in(form->bytes)) == PPC_TOC;
    return !form->field && form->kind == INSN_PLAIN &&
           ((form->base == PPC_TOC && (is_access || form->offset)) || has_index);
}

/* Whether anything depends on r2 in a way that we could not patch. */
static bool is_toc_fixed(const struct program *prog)
{
    enum { NEARBY = 4096 };
    for_each_function(function, prog)
        for_each_block(block, function)
            for_each_insn(insn, block)
                if (counts_from_toc_blindly(form_of(prog, insn)))
                    return true;
    const struct place *toc = target_place(prog, prog->anchor);
    for (u32 id = 1; id <= prog->places.entries.count; id++) {
        const struct place *place = target_place(prog, make_target(TARGET_PLACE, id));
        if (place != toc && place->section == toc->section && llabs(place->offset - toc->offset) < NEARBY)
            return true;
    }
    return !toc->section;
}

struct use {
    u64 address;
    target to;
};

typedef vec(struct use) use_vec;

static int compare_uses(const void *a, const void *b)
{
    const struct use *x = a, *y = b;
    return x->address != y->address ? COMPARE(x->address, y->address) : COMPARE(x->to, y->to);
}

/* Lists the instructions that need no `addis` if r2 is near enough, and counts what r2 is worth where it is. */
static use_vec find_uses(const struct toc *t, u32 *worth)
{
    enum { DETOUR = 3 }; /* What a rigid function pays to reach farther. */
    const struct program *prog = t->prog;
    use_vec uses = {};
    for_each_function(function, prog)
        for_each_block(block, function)
            for_each_insn(insn, block) {
                unsigned field = form_of(prog, insn)->field;
                if ((field != FIELD_TOC && (field != FIELD_TOC_LOW || function->rigid)) || !group_of(t, insn->target))
                    continue;
                push(&uses, (struct use){ address_of(prog, insn->target), insn->target });
                *worth += is_in_reach(t, insn->target) ? (function->rigid ? DETOUR : 1) : 0;
            }
    sort(&uses, compare_uses);
    return uses;
}

/* The new place for r2, or 0 if the present one is about as good. */
static target best_toc(const struct toc *t)
{
    enum { MARGIN = 16 };
    u32 most = MARGIN;
    use_vec uses = find_uses(t, &most);
    const struct use *best = nullptr, *end = uses.at;
    for_each(first, &uses) {
        u64 limit = (first->address & -TOC_ALIGNMENT) + TOC_REACH;
        while (end <= &last_of(&uses) &&
               (end <= first || (end->address < limit && group_of(t, end->to) == group_of(t, first->to))))
            end++;
        if (end - first > most) {
            most = end - first;
            best = first;
        }
    }
    struct place place = best ? *target_place(t->prog, best->to) : (struct place){};
    place.offset += best ? TOC_BIAS - (i64)(best->address % TOC_ALIGNMENT) : 0;
    free(uses.at);
    return place.section ? place_target(t->prog, place) : 0;
}

static void move_toc(struct program *prog, target to)
{
    for_each_function(function, prog)
        for_each_block(block, function)
            for_each_insn(insn, block)
                if (insn->target == prog->anchor)
                    insn->target = to;
    for_each(ref, &prog->data_refs)
        if (ref->target == prog->anchor)
            ref->target = to;
    for (u32 i = 1; i < prog->elf.symtab.count; i++)
        if (strcmp(symbol_name(&prog->elf.symtab, &prog->elf.symtab.at[i]), ".TOC.") == 0)
            prog->symtab[i].is_dropped = true;
    prog->anchor = to;
    prog->anchor_alignment = TOC_ALIGNMENT; /* GCC counts on it to share an `addis` between the words of one object. */
}

/* Lengthening and shortening. */

static bool is_far(const struct toc *t, const struct insn *insn)
{
    return form_of(t->prog, insn)->field == FIELD_TOC && !is_in_reach(t, insn->target);
}

/* r0 cannot be a base. Equal code should get the same register, so the order is fixed. */
static unsigned free_base(regset live)
{
    static const u8 order[] = { 12, 11, 9, 10, 8, 7, 6, 5, 4, 3 };
    for (size_t i = 0; i < COUNT_OF(order); i++)
        if (!has_reg(live, order[i]))
            return order[i];
    return first_reg((regset){ 0xffffc000, 0 } & ~live);
}

/* Fills a new array from its end, since a splice for each would copy the block as often. */
static void lengthen_far_addresses(const struct toc *t, struct block *block)
{
    struct program *prog = t->prog;
    u32 far = 0;
    for_each_insn(insn, block)
        far += is_far(t, insn);
    if (!far)
        return;

    const struct liveness *liveness = shared_liveness(t->run);
    struct insn *start = arena_allocate(&prog->arena, (block->count + far) * sizeof *start);
    struct insn *end = start + block->count + far, *first = end;
    struct emitter pair = { .prog = prog };
    regset live = live_out(liveness, block);
    for (u32 i = block->count; i--;) {
        const struct insn *insn = &block->insns[i];
        live = live_before(liveness, insn, live);
        unsigned own = own_scratch(form_of(prog, insn));
        unsigned scratch = !is_far(t, insn) ? NO_REG : own == NO_REG ? free_base(live) : own;
        if (scratch == NO_REG || !may_change(t->run, "addis restored")) {
            *--first = *insn;
            continue;
        }
        pair.model = *insn;
        emit_toc_pair(&pair, insn, scratch);
        if (prog->history)
            note_replaced(&pair, block, insn, 1);
        while (pair.insns.count)
            *--first = pop(&pair.insns);
    }
    block->insns = first;
    block->count = end - first;
    free(pair.insns.at);
}

/* ELFv1 loads the callee's r2 just before an indirect call. */
static bool holds_toc_after(const struct form *form, bool held)
{
    return has_reg(form->writes, PPC_TOC) ? restores_toc(form) || is_global_entry(form) : held;
}

static bool holds_toc_between_blocks(const struct program *prog, const struct function *function)
{
    for_each_block(block, function) {
        bool holds = true;
        for_each_insn(insn, block)
            holds = holds_toc_after(form_of(prog, insn), holds);
        if (!holds && form_of(prog, last_insn(block))->kind != INSN_JUMP_INDIRECT)
            return false;
    }
    return true;
}

/* The shared part of the pass then deletes the `addis` that nothing needs. */
static void shorten_near_addresses(const struct toc *t, struct block *block)
{
    struct program *prog = t->prog;
    bool holds_toc = true;
    for_each_insn(insn, block) {
        const struct form *form = form_of(prog, insn);
        bool updates = has_reg(form->writes & ~reg_bit(form->dest), form->base);
        if (form->field == FIELD_TOC_LOW && holds_toc && !updates && is_in_reach(t, insn->target) &&
            may_change(t->run, "addis"))
            insn->form = ppc64_form(prog, with_base(word_in(form->bytes), PPC_TOC), FIELD_TOC);
        holds_toc = holds_toc_after(form_of(prog, insn), holds_toc);
    }
}

static bool can_pass(const struct program *prog, const struct form *high, const struct insn *insn)
{
    const struct form *form = form_of(prog, insn);
    return form->kind <= INSN_NOP && !(form->flags & FORM_PINNED) &&
           !(landing_pad(prog, insn) && may_throw(prog, form)) &&
           !any_reg((form->reads | form->writes) & high->writes) && !any_reg(form->writes & high->reads);
}

/* Compilers schedule an `addis` early. Next to its user it is more like other code, and the CPU fuses the two. */
static void join_halves(const struct toc *t, struct block *block)
{
    enum { FARTHEST = 16 };
    const struct program *prog = t->prog;
    for (u32 i = block->count; i--;) {
        struct insn high = block->insns[i];
        if (form_of(prog, &high)->field != FIELD_TOC_HIGH)
            continue;
        u32 low = i + 1, end = MIN(block->count - 1, i + FARTHEST);
        while (low < end && can_pass(prog, form_of(prog, &high), &block->insns[low]))
            low++;
        if (low == i + 1 || form_of(prog, &block->insns[low])->field != FIELD_TOC_LOW ||
            block->insns[low].target != high.target || !may_change(t->run, "addis moved"))
            continue;
        memmove(&block->insns[i], &block->insns[i + 1], (low - i - 1) * sizeof high);
        block->insns[low - 1] =
            (struct insn){ high.form, high.target, block->insns[low].row, block->insns[low].region, high.origin };
    }
}

void ppc64_settle_toc(struct pass_run *run)
{
    struct program *prog = run->prog;
    struct toc t = { run, prog, .groups = find_groups(&prog->elf) };
    target better = prog->anchor_alignment || prog->keeps_relocations || is_toc_fixed(prog) ? 0 : best_toc(&t);
    if (better && may_change(run, "TOC moved"))
        move_toc(prog, better);
    for_each_function(function, prog) {
        /* A fragment has whatever r2 its callers give it. */
        bool may_shorten = !function->rigid && !is_generated(function) && holds_toc_between_blocks(prog, function);
        for (struct block *block = function->first; block && !function->rigid; block = block->next) {
            lengthen_far_addresses(&t, block);
            if (may_shorten)
                shorten_near_addresses(&t, block);
            if (!run->is_last)
                join_halves(&t, block);
        }
    }
    free(t.groups);
}

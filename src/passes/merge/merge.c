/* Lets functions that differ only in a few numbers, addresses or callees share one body.
 *
 *     f:  ...                  f:  adr  x16, a
 *         bl   g                   b    wrapper
 *         adr  x8, a           h:  adr  x16, b
 *         ...                      b    wrapper
 *     h:  ...              wrapper:
 *         bl   g                   stp  x21, x30, [sp, #-16]!
 *         adr  x8, b               mov  x21, x16
 *         ...                      bl   body            (which has `mov x8, x21`)
 *                                  ldp  x21, x30, [sp], #16
 *                                  ret
 *
 * The wrapper is needed only if no free register lasts until the value is used. The outliner could share the parts
 * between the differences, but would leave each function its frame, its branches and its landing pads. */
#include "passes/merge/merge.h"

#include "analysis/effects.h"
#include "analysis/graph.h"
#include "passes/fold/fold.h"
#include "support/bitset.h"

enum { MOST_HOLES = 256, WRAPPER_ROWS_SIZE = 8 };

enum { LEAST_STEPS = 2 }; /* A stub sets a value and jumps. */

/* Sorts by `key`, and then by place in the program. */
struct entry {
    u32 key, order;
    u32 first_hole, hole_count;
    struct member member;
};

typedef vec(struct entry) entry_vec;

struct merger {
    struct pass_run *run;
    struct program *prog;
    struct liveness *liveness;
    regset borrowable;
    u32 jump_size;

    vec(struct hole) holes;
    struct interner values;

    u32 hole_count; /* Of the present shape. */
    struct family family;
    struct emitter probe;
};

static int compare_entries(const void *a, const void *b)
{
    const struct entry *x = a, *y = b;
    return x->key != y->key ? COMPARE(x->key, y->key) : COMPARE(x->order, y->order);
}

static u32 run_length(const struct entry *first, const struct entry *end)
{
    const struct entry *entry = first;
    while (entry < end && entry->key == first->key)
        entry++;
    return entry - first;
}

static bool can_share(const struct merger *m, const struct function *function, const struct insn *insn)
{
    const struct form *form = form_of(m->prog, insn);
    const struct block *pad = landing_pad(m->prog, insn);
    const struct block *entry = inner_entry(m->prog, function), *to = branch_target(m->prog, insn);
    if (is_call(form) && (!m->run->smallest || (to == entry && !hole_length(m->prog, entry, insn))))
        return false;
    if (to == function->first && to != entry)
        return false;
    return kind_of(insn->target) != TARGET_TABLE && (!pad || pad->function == function) &&
           ((is_landing(form) && !form->field) || !(form->flags & (FORM_PINNED | FORM_SIGNS_RETURN)));
}

/* A hash that functions of one shape share, or 0 if this one must stay as it is. */
static u64 rough_shape(const struct merger *m, const struct function *function, const u64 *pins, const u64 *entries)
{
    const struct block *entry = inner_entry(m->prog, function);
    if (!is_replaceable(function, pins) || is_generated(function) || is_tied_to_next(function) || !entry->count ||
        (entry->insns->row && entry->insns->row != entry_row(m->prog)))
        return 0;
    u64 hash = 0, size = 0;
    for (const struct block *block = entry; block; block = block->next) {
        if (block->is_data || block->is_shared || (block != entry && test_bit(entries, block->id)))
            return 0;
        for_each_insn(insn, block) {
            const struct form *form = form_of(m->prog, insn);
            if (!can_share(m, function, insn))
                return 0;
            hash = (hash + (any_reg(form->reads) ? insn->form : form->dest) + 1) * HASH_FACTOR;
            size += form->size;
        }
    }
    return (float)size > (float)(3 * m->jump_size) + LEAST_STEPS * entry->heat ? hash | 1 : 0;
}

static entry_vec sort_by_shape(const struct merger *m)
{
    const struct program *prog = m->prog;
    u64 *pins = find_pins(prog), *entries = find_entries(prog);
    entry_vec all = {}, alike = {};
    struct interner ids = {};
    u32_vec counts = {};
    for_each_function(function, prog) {
        u64 hash = rough_shape(m, function, pins, entries);
        u32 id = hash ? intern(&ids, &hash, sizeof hash) : 0;
        extend(&counts, id + 1);
        counts.at[id] += id != 0;
        push(&all, (struct entry){ id, function->id, .member.function = function });
    }
    free_interner(&ids);

    struct shaper shaper = new_shaper(prog, nullptr);
    for_each(entry, &all)
        if (counts.at[entry->key] > 1) {
            write_shape(&shaper, entry->member.function);
            entry->key = intern(&ids, shaper.words.at, shaper.words.count * sizeof(u32));
            push(&alike, *entry);
        }
    sort(&alike, compare_entries);
    free_shaper(&shaper);
    free_interner(&ids);
    free(counts.at);
    free(all.at);
    free(pins);
    free(entries);
    return alike;
}

static void find_holes(struct merger *m, struct entry *entry)
{
    entry->first_hole = m->holes.count;
    for_each_block(block, entry->member.function)
        for (u32 i = 0, length; i < block->count; i += MAX(length, 1)) {
            const struct insn *insn = &block->insns[i];
            length = hole_length(m->prog, block, insn);
            u32 key[] = { insn->form, insn->target };
            if (length)
                push(&m->holes, (struct hole){ block, i, length, intern(&m->values, key, sizeof key) });
        }
    entry->hole_count = m->holes.count - entry->first_hole;
}

/* Numbers the holes in which the members differ, from 1, giving one number to those that always agree with each other.
 * Returns the highest. */
static u32 number_differences(const struct merger *m, const struct entry *entries, u32 count, u32 *numbers)
{
    struct interner columns = {};
    u32 *column = allocate(count, sizeof *column);
    for (u32 hole = 0; hole < m->hole_count; hole++) {
        bool differs = false;
        for (u32 i = 0; i < count; i++) {
            column[i] = entries[i].member.holes[hole].value;
            differs |= column[i] != column[0];
        }
        numbers[hole] = differs ? intern(&columns, column, count * sizeof *column) : 0;
    }
    u32 highest = columns.entries.count;
    free_interner(&columns);
    free(column);
    return highest;
}

static bool is_jumped_back_to(const struct program *prog, const struct function *function)
{
    for_each_block(block, function)
        if (block->count && branch_target(prog, last_insn(block)) == inner_entry(prog, function))
            return true;
    return false;
}

/* What any member may overwrite before it last needs the parameter. A callee may itself become a stub, so none is
 * trusted. */
static regset spoiled_before(const struct merger *m, u32 parameter)
{
    const struct family *family = &m->family;
    u32 last = family->hole_count - 1;
    while (family->parameter_of[last] != parameter + 1)
        last--;
    regset spoiled = NO_REGS;
    for_each(member, &family->members) {
        const struct hole *hole = &member->holes[last];
        const struct block *entry = inner_entry(m->prog, member->function);
        bool is_early = hole->block == entry && !is_jumped_back_to(m->prog, member->function);
        for (const struct block *block = entry; block; block = is_early ? nullptr : block->next)
            for (u32 i = 0; i < (is_early ? hole->index : block->count); i++)
                spoiled |=
                    is_call(form_of(m->prog, &block->insns[i])) ? ALL_REGS : form_of(m->prog, &block->insns[i])->writes;
    }
    return spoiled;
}

/* None that a wrapper could hold a value in is named anywhere in the function. */
static regset unnamed_registers(const struct merger *m)
{
    regset unnamed = m->borrowable;
    for_each_block(block, m->family.members.at->function)
        for_each_insn(insn, block)
            unnamed &= ~(form_of(m->prog, insn)->reads | form_of(m->prog, insn)->writes);
    return unnamed;
}

/* Whether the base of the addresses in the holes is the same on entry. A call puts it back. */
static bool has_steady_base(const struct merger *m, u32 hole)
{
    regset base = NO_REGS;
    for_each(member, &m->family.members) {
        const struct form *first = form_of(m->prog, &member->holes[hole].block->insns[member->holes[hole].index]);
        base |= is_call(first) ? NO_REGS : first->reads;
    }
    const struct block *block = inner_entry(m->prog, m->family.members.at->function);
    for (; block && any_reg(base); block = block->next)
        for_each_insn(insn, block)
            if (!is_call(form_of(m->prog, insn)) && any_reg(form_of(m->prog, insn)->writes & base))
                return false;
    return true;
}

/* The link register's scratch comes last, since it may not be able to hold part of an address. */
static unsigned best_of(const struct arch *arch, regset regs)
{
    return first_reg(any_reg(regs & ~arch->link_scratch) ? regs & ~arch->link_scratch : regs);
}

static regset free_on_entry(const struct merger *m, const struct entry *entries, u32 count)
{
    regset free = m->prog->arch->semantics->general & ~m->prog->arch->preserved;
    for (u32 i = 0; i < count; i++)
        free &= ~live_in(m->liveness, inner_entry(m->prog, entries[i].member.function));
    return free;
}

static bool assign_registers(struct merger *m, regset free)
{
    struct family *family = &m->family;
    regset unnamed = unnamed_registers(m);
    bool needs_wrapper = false;
    for (u32 i = 0; i < family->parameter_count; i++) {
        struct parameter *parameter = &family->parameters[i];
        const struct hole *hole = &family->members.at->holes[parameter->first_hole];
        regset lasting = free & ~spoiled_before(m, i);
        unsigned dest = form_of(m->prog, &hole->block->insns[hole->index])->dest;
        parameter->passed = has_reg(lasting, dest) ? dest : best_of(m->prog->arch, any_reg(lasting) ? lasting : free);
        parameter->held = any_reg(lasting) ? parameter->passed : first_reg(unnamed);
        if (parameter->passed == NO_REG || parameter->held == NO_REG || !has_steady_base(m, parameter->first_hole))
            return false;
        free &= ~reg_bit(parameter->passed);
        unnamed &= ~reg_bit(parameter->held);
        needs_wrapper |= !any_reg(lasting);
    }
    if (needs_wrapper && !(m->run->smallest && m->prog->arch->open_frame && !m->prog->signs_returns))
        return false;
    for_each(member, &family->members)
        if (needs_wrapper && !can_be_wrapped(m->prog, member->function))
            return false;
    return true;
}

/* What the probe's code costs where it runs with this heat. */
static float take_probe(struct merger *m, float heat)
{
    float cost = (float)emitted_size(&m->probe) + heat * (float)m->probe.insns.count;
    m->probe.insns.count = 0;
    return cost;
}

static bool pays(struct merger *m)
{
    const struct family *family = &m->family;
    float heat = 0;
    for_each(member, &family->members)
        heat += inner_entry(m->prog, member->function)->heat;
    float cost = (float)(family->members.count * m->jump_size) + heat;
    m->probe.insns.count = 0;
    for (const struct parameter *p = family->parameters; p < family->parameters + family->parameter_count; p++) {
        if (p->held != p->passed) {
            emit_wrapper(&m->probe, *p, 0);
            cost += take_probe(m, heat) + WRAPPER_ROWS_SIZE;
        }
        for_each(member, &family->members) {
            if (!emit_value(&m->probe, &member->holes[p->first_hole], p->passed))
                return false;
            cost += take_probe(m, inner_entry(m->prog, member->function)->heat);
        }
    }
    return (float)((family->members.count - 1) * function_size(m->prog, family->members.at->function)) > cost;
}

/* Returns false if the members differ in too much. */
static bool try_family(struct merger *m, const struct entry *entries, u32 count)
{
    u32 numbers[MOST_HOLES];
    u8 parameter_of[MOST_HOLES];
    struct family *family = &m->family;
    family->parameter_count = number_differences(m, entries, count, numbers);
    if (family->parameter_count > MOST_PARAMETERS)
        return false;
    family->hole_count = m->hole_count;
    family->parameter_of = parameter_of;
    for (u32 i = m->hole_count; i--;)
        if ((parameter_of[i] = numbers[i]))
            family->parameters[numbers[i] - 1].first_hole = i;
    family->members.count = 0;
    for (u32 i = 0; i < count; i++)
        push(&family->members, entries[i].member);

    bool fits = assign_registers(m, free_on_entry(m, entries, count));
    if (fits && family->parameter_count && pays(m) && may_change(m->run, "body")) {
        count_detail(m->run, "function", count);
        merge_family(m->prog, family);
    }
    family->parameter_of = nullptr;
    return fits;
}

static u32 count_values(const struct entry *entries, u32 count, u32 hole)
{
    struct interner values = {};
    for (u32 i = 0; i < count; i++)
        intern(&values, &entries[i].member.holes[hole].value, sizeof(u32));
    u32 distinct = values.entries.count;
    free_interner(&values);
    return distinct;
}

/* Sorts the members by all their holes except the two that vary most. */
static void regroup(const struct merger *m, struct entry *entries, u32 count)
{
    u32 numbers[MOST_HOLES], key[MOST_HOLES], best[2] = {}, most[2] = {};
    number_differences(m, entries, count, numbers);
    for (u32 hole = 0; hole < m->hole_count; hole++) {
        bool is_new = numbers[hole] && numbers[hole] != best[0] && numbers[hole] != best[1];
        u32 distinct = is_new ? count_values(entries, count, hole) : 0, weaker = most[1] < most[0];
        if (distinct > most[weaker]) {
            most[weaker] = distinct;
            best[weaker] = numbers[hole];
        }
    }
    struct interner keys = {};
    for (struct entry *entry = entries; entry < entries + count; entry++) {
        for (u32 hole = 0; hole < m->hole_count; hole++)
            key[hole] = numbers[hole] == best[0] || numbers[hole] == best[1] ? 0 : entry->member.holes[hole].value;
        entry->key = intern(&keys, key, m->hole_count * sizeof *key);
    }
    free_interner(&keys);
    qsort(entries, count, sizeof *entries, compare_entries);
}

static void merge_shape(struct merger *m, struct entry *entries, u32 count)
{
    m->hole_count = entries->hole_count;
    if (!m->hole_count || m->hole_count > MOST_HOLES)
        return;
    for (u32 i = 0; i < count; i++)
        entries[i].member.holes = m->holes.at + entries[i].first_hole;
    if (try_family(m, entries, count))
        return;
    regroup(m, entries, count);
    for (u32 i = 0, length; i < count; i += length) {
        length = run_length(entries + i, entries + count);
        if (length > 1 && length < count)
            try_family(m, entries + i, length);
    }
}

void merge(struct pass_run *run)
{
    struct program *prog = run->prog;
    struct merger m = { run, prog, .probe = { .prog = prog } };
    u32 jump = prog->arch->make(prog, INSN_JUMP);
    m.jump_size = prog->forms.at[jump].size;
    for_each_function(function, prog)
        if (!function->rigid && starts_with_lead_in(prog, function->first) && function->first->count > 1)
            split_block(prog, function->first, 1);
    entry_vec entries = sort_by_shape(&m);
    if (!entries.count)
        return;
    for_each(entry, &entries)
        find_holes(&m, entry);
    m.liveness = compute_liveness(prog);
    m.borrowable = find_borrowable(prog);
    for (u32 i = 0, length; i < entries.count; i += length) {
        length = run_length(entries.at + i, entries.at + entries.count);
        if (length > 1)
            merge_shape(&m, entries.at + i, length);
    }
    free_liveness(m.liveness);
    free_interner(&m.values);
    free(m.holes.at);
    free(m.family.members.at);
    free(m.probe.insns.at);
    free(entries.at);
}

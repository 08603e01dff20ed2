/* Orders independent instructions alike everywhere, so that more code repeats.
 *
 *     f:  mov x0, x19      h:  mov w2, #1          f:  add x1, sp, #8     h:  mov x1, x20
 *         mov w2, #1           mov x1, x20             mov x0, x19            mov x0, x19
 *         add x1, sp, #8       mov x0, x19             mov w2, #1             mov w2, #1
 *         bl  g                bl  g                   bl  g                  bl  g
 *
 * It works as byte-pair encoding does. A round counts the pairs that could be made neighbours, across the program. Two
 * that are each other's commonest partner are then brought together, and are one in the next round. Pairs that end in a
 * call count for more, so code grows backwards from calls. Accesses to memory keep their order. */
#include "analysis/atomics.h"
#include "analysis/graph.h"
#include "passes/outline/outline.h"
#include "semantics.h"
#include "support/bitset.h"
#include "unwind/unwind.h"

enum { WINDOW = 8, LONGEST_GROUP = 16, LONGEST_SPAN = 64, ROUNDS = 4, BRANCH_WEIGHT = 4, COUNTERS_EACH = 16, WARM = 4 };

#define HASH_BASE 0x9e3779b97f4a7c15

/* Instructions that have been brought together. */
struct group {
    regset reads, writes;
    u64 hash, scale; /* A polynomial in the instructions, and HASH_BASE to the power of their number. */
    u8 first, count;
    bool is_fixed; /* Nothing moves past it. */
    bool has_call, ends_in_branch;
    u8 partner;
    u32 score;
};

/* Up to LONGEST_SPAN instructions of one block. */
struct span {
    struct insn *insns;
    u64 starts; /* A bit for each instruction that starts a group. */
    u32 count;
};

struct scheduler {
    const struct program *prog;
    vec(struct span) spans;
    u16 *counts; /* By hash. Collisions only cost a little. */
    int shift;
    struct group groups[LONGEST_SPAN];
    u32 group_count;
};

static u64 mix(u64 value)
{
    value *= HASH_BASE;
    return (value ^ value >> 32) * HASH_BASE;
}

static void add_to_group(const struct program *prog, struct group *group, const struct insn *insn, bool has_new_row)
{
    const regset memory = reg_bit(MAX_REGS - 1);
    const struct form *form = form_of(prog, insn);
    bool is_access = form->flags & (FORM_LOADS | FORM_STORES | FORM_EFFECT);
    group->reads |= form->reads | (is_access && landing_pad(prog, insn) ? prog->arch->preserved : NO_REGS);
    group->writes |= form->writes | (is_access ? memory : NO_REGS);
    group->hash = group->hash * HASH_BASE + mix((u64)insn->form << 32 | insn->target);
    group->scale *= HASH_BASE;
    group->count++;
    group->is_fixed |= form->kind != INSN_PLAIN || (form->flags & FORM_PINNED) || has_new_row ||
                       has_reg(form->writes, prog->arch->stack_pointer) ||
                       any_reg(form->writes & unwinder_needs(prog, insn));
    group->has_call |= is_call(form);
    group->ends_in_branch = form->kind == INSN_CALL || is_terminator(form);
}

static void read_groups(struct scheduler *s, const struct span *span)
{
    s->group_count = 0;
    for (u32 i = 0; i < span->count; i++) {
        if (span->starts >> i & 1)
            s->groups[s->group_count++] = (struct group){ .scale = 1, .first = i };
        add_to_group(s->prog, &s->groups[s->group_count - 1], &span->insns[i],
                     i && span->insns[i].row != span->insns[i - 1].row);
    }
}

static bool depends(const struct group *later, regset reads, regset writes)
{
    return any_reg((later->reads & writes) | (later->writes & (reads | writes)));
}

static bool must_follow(const struct group *later, const struct group *earlier)
{
    return later->is_fixed || earlier->is_fixed || depends(later, earlier->reads, earlier->writes);
}

/* Returns a bit for each of the next groups that could come right after this one. `followers` gets those that must
 * come somewhere after it. */
static u32 find_partners(const struct scheduler *s, u32 first, u32 *followers)
{
    const struct group *group = &s->groups[first];
    regset reads = NO_REGS, writes = NO_REGS;
    u32 partners = 0;
    *followers = 0;
    for (u32 i = 1; i <= WINDOW && first + i < s->group_count; i++) {
        const struct group *other = group + i;
        bool is_blocked = *followers && (other->is_fixed || depends(other, reads, writes));
        if (!is_blocked && group->count + other->count <= LONGEST_GROUP && !group->has_call)
            partners |= 1U << i;
        if (is_blocked || must_follow(other, group)) {
            *followers |= 1U << i;
            reads |= other->reads;
            writes |= other->writes;
        }
        if (other->is_fixed)
            break;
    }
    return partners;
}

static bool should_swap(const struct group *a, const struct group *b)
{
    return a->hash > b->hash && !must_follow(b, a);
}

static u16 *count_of(const struct scheduler *s, const struct group *a, const struct group *b)
{
    u64 hash = should_swap(a, b) ? b->hash * a->scale + a->hash : a->hash * b->scale + b->hash;
    return &s->counts[mix(hash) >> s->shift];
}

static void count_pairs(struct scheduler *s)
{
    for (u32 i = 0, followers; i < s->group_count; i++)
        for (u32 partners = find_partners(s, i, &followers); partners; partners &= partners - 1) {
            u16 *count = count_of(s, &s->groups[i], &s->groups[i + __builtin_ctz(partners)]);
            *count += *count < UINT16_MAX;
        }
}

/* The hash breaks ties, so that they go the same way everywhere. */
static u32 score_of(const struct scheduler *s, const struct group *a, const struct group *b)
{
    const u16 *count = count_of(s, a, b);
    return *count < 2 ? 0
                      : (*count - 1U) * (b->ends_in_branch ? BRANCH_WEIGHT : 1) << 12 | bits(count - s->counts, 11, 0);
}

/* Returns whether any pair repeats. */
static bool choose_partners(struct scheduler *s)
{
    bool repeats = false;
    for (u32 i = 0, followers; i < s->group_count; i++)
        for (u32 partners = find_partners(s, i, &followers); partners; partners &= partners - 1) {
            u32 pair[] = { i, i + __builtin_ctz(partners) };
            u32 score = score_of(s, &s->groups[pair[0]], &s->groups[pair[1]]);
            repeats |= score;
            for (int k = 0; k < 2; k++)
                if (score > s->groups[pair[k]].score) {
                    s->groups[pair[k]].score = score;
                    s->groups[pair[k]].partner = s->groups[pair[1 - k]].first;
                }
        }
    return repeats;
}

/* Reorders the groups so that two are neighbours, and leaves the index of the first. Those between them go before or
 * after, as they must. */
static u32 bring_together(struct scheduler *s, u32 first, u32 distance, u32 followers)
{
    struct group *at = &s->groups[first], old[WINDOW + 1];
    memcpy(old, at, (distance + 1) * sizeof *at);
    for (u32 i = 1; i < distance; i++)
        if (!(followers >> i & 1))
            *at++ = old[i];
    u32 joined = at - s->groups;
    bool swaps = should_swap(&old[0], &old[distance]);
    *at++ = old[swaps ? distance : 0];
    *at++ = old[swaps ? 0 : distance];
    for (u32 i = 1; i < distance; i++)
        if (followers >> i & 1)
            *at++ = old[i];
    return joined;
}

/* Puts the instructions in the order of the groups. One that cannot throw takes its neighbour's region. */
static void write_groups(struct scheduler *s, struct span *span, u32 joined)
{
    struct insn old[LONGEST_SPAN];
    memcpy(old, span->insns, span->count * sizeof *old);
    u8 moved_to[LONGEST_SPAN] = { 0 };
    u32 next = 0;
    span->starts = 0;
    for (struct group *group = s->groups; group < s->groups + s->group_count; group++) {
        span->starts |= (u64)(group != &s->groups[joined + 1]) << next;
        moved_to[group->first] = next;
        for (u32 i = group->first; i < group->first + group->count; i++, next++) {
            span->insns[next] = old[i];
            if (old[i].region && next != i && !may_throw(s->prog, form_of(s->prog, &old[i])))
                span->insns[next].region = next ? span->insns[next - 1].region : old->region;
        }
    }
    for (struct group *group = s->groups; group < s->groups + s->group_count; group++) {
        group->first = moved_to[group->first];
        group->partner = moved_to[group->partner];
    }
    struct group *a = &s->groups[joined], *b = a + 1;
    a->reads |= b->reads;
    a->writes |= b->writes;
    a->count += b->count;
    a->is_fixed |= b->is_fixed;
    a->score = 0;
    memmove(b, b + 1, (--s->group_count - joined - 1) * sizeof *b);
}

static void join_partners(struct scheduler *s, struct span *span)
{
    for (u32 i = 0; i < s->group_count; i++) {
        const struct group *group = &s->groups[i];
        u32 followers, partners = group->score ? find_partners(s, i, &followers) : 0;
        for (; partners; partners &= partners - 1) {
            const struct group *other = group + __builtin_ctz(partners);
            if (other->score && group->partner == other->first && other->partner == group->first) {
                write_groups(s, span, bring_together(s, i--, other - group, followers));
                break;
            }
        }
    }
}

static void run_round(struct scheduler *s)
{
    memset(s->counts, 0, sizeof *s->counts << (64 - s->shift));
    for_each(span, &s->spans) {
        read_groups(s, span);
        count_pairs(s);
    }
    u32 kept = 0;
    for_each(span, &s->spans) {
        read_groups(s, span);
        if (!choose_partners(s))
            continue;
        join_partners(s, span);
        s->spans.at[kept++] = *span;
    }
    s->spans.count = kept;
}

/* One spelling of each constant. */
static u32 respelled(struct program *prog, u32 id)
{
    static const struct known nothing;
    const struct semantics *semantics = prog->arch->semantics;
    struct form form = prog->forms.at[id];
    u64 value;
    if (!semantics || form.kind != INSN_PLAIN || form.flags || form.field || any_reg(form.reads) ||
        !has_reg(semantics->general, form.dest) || !same_regs(form.writes, reg_bit(form.dest)) ||
        !semantics->evaluate(&form, &nothing, form.dest, &value))
        return id;
    u32 usual = semantics->constant(prog, form.dest, value);
    return usual && prog->forms.at[usual].size <= form.size ? usual : id;
}

static void add_spans(struct scheduler *s, struct program *prog, struct block *block, u32_vec *spellings)
{
    for_each_insn(insn, block) {
        if (form_of(prog, insn)->flags & FORM_RESERVES)
            return;
        extend(spellings, insn->form + 1);
        if (!spellings->at[insn->form])
            spellings->at[insn->form] = respelled(prog, insn->form);
        insn->form = spellings->at[insn->form];
    }
    for (u32 first = 0; first + 1 < block->count; first += LONGEST_SPAN)
        push(&s->spans, (struct span){ block->insns + first, UINT64_MAX, MIN(block->count - first, LONGEST_SPAN) });
}

void schedule(struct pass_run *run)
{
    struct program *prog = run->prog;
    struct scheduler s = { .prog = prog };
    u64 *reserved = find_reservations(prog), insn_count = 1;
    u32_vec spellings = { 0 };
    if (!may_change(run, "schedule"))
        return;
    for_each_function(function, prog)
        for_each_block(block, function)
            if (!function->rigid && !block->is_data && !test_bit(reserved, block->id) && block->heat < WARM) {
                add_spans(&s, prog, block, &spellings);
                insn_count += block->count;
            }
    s.shift = __builtin_clzll(insn_count * COUNTERS_EACH);
    s.counts = allocate((size_t)1 << (64 - s.shift), sizeof *s.counts);
    for (int round = 0; round < ROUNDS; round++)
        run_round(&s);
    free(s.counts);
    free(s.spans.at);
    free(spellings.at);
    free(reserved);
}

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
#include "analysis/effects.h"
#include "analysis/graph.h"
#include "ir/unwind.h"
#include "passes/outline/outline.h"
#include "semantics.h"
#include "support/bitset.h"
#include "support/parallel.h"

enum {
    WINDOW = 8,
    LONGEST_GROUP = 16,
    LONGEST_SPAN = 64,
    BRANCH_WEIGHT = 4,
    COUNTERS_EACH = 4,
    SPANS_EACH = 2048,
    WARM = 4
};

enum { LINE_BITS = 5 };
enum { AHEAD = 32 }; /* How many pairs early we ask for a count. */

/* Instructions that have been brought together. */
struct group {
    regset reads, writes;
    u64 hash, scale; /* A polynomial in the instructions, and HASH_FACTOR to the power of their number. */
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

/* One thread's work. The pairs that could be made neighbours are listed in order of their first group. */
struct batch {
    vec(struct span) spans;
    vec(u8) partners; /* For each group; see find_partners(). */
    u32_vec pairs;    /* Hashes. */
};

struct schedule {
    const struct program *prog;
    vec(struct batch) batches;
    u16 *counts; /* See counter(). */
    int shift, round, rounds;
};

/* At work on one span. */
struct scheduler {
    const struct program *prog;
    const struct schedule *all;
    const u8 *partners;
    const u32 *pair;
    struct group groups[LONGEST_SPAN];
    u32 group_count;
};

static u64 mix(u64 value)
{
    value *= HASH_FACTOR;
    return (value ^ value >> 32) * HASH_FACTOR;
}

/* A pair has two counters, in one cache line. Others may share them, so the lower is nearer the truth. */
static u16 *counter(const struct schedule *all, u32 pair, bool is_second)
{
    return &all->counts[pair >> all->shift ^ (is_second ? bits(pair, LINE_BITS - 1, 0) | 1 : 0)];
}

static void add_to_group(const struct program *prog, struct group *group, const struct insn *insn, bool has_new_row)
{
    const regset memory = reg_bit(MAX_REGS - 1);
    const struct form *form = form_of(prog, insn);
    bool is_access = form->flags & (FORM_LOADS | FORM_STORES | FORM_EFFECT);
    group->reads |= form->reads | (is_access && landing_pad_id(prog, insn) ? prog->arch->preserved : NO_REGS);
    group->writes |= form->writes | (is_access ? memory : NO_REGS);
    group->hash = group->hash * HASH_FACTOR + mix((u64)form_hash(prog, insn->form) << 32 | insn->target);
    group->scale *= HASH_FACTOR;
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

/* Returns bit n if the group n later could come right after this one. `followers` gets those that must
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

static void list_pairs(const struct scheduler *s, struct batch *batch)
{
    for (u32 i = 0, followers; i < s->group_count; i++) {
        u32 partners = find_partners(s, i, &followers);
        push(&batch->partners, partners >> 1);
        for (; partners; partners &= partners - 1) {
            const struct group *a = &s->groups[i], *b = a + __builtin_ctz(partners);
            u64 hash = should_swap(a, b) ? b->hash * a->scale + a->hash : a->hash * b->scale + b->hash;
            push(&batch->pairs, mix(hash) >> 32);
        }
    }
}

/* The hash breaks ties, so that they go the same way everywhere. */
static u32 score_of(const struct scheduler *s, u32 pair, const struct group *second)
{
    u32 count = MIN(*counter(s->all, pair, false), *counter(s->all, pair, true));
    return count < 2 ? 0 : (count - 1) * (second->ends_in_branch ? BRANCH_WEIGHT : 1) << 12 | bits(pair, 11, 0);
}

/* Returns whether any pair repeats. */
static bool choose_partners(struct scheduler *s)
{
    bool repeats = false;
    for (u32 i = 0; i < s->group_count; i++)
        for (u32 partners = *s->partners++ << 1; partners; partners &= partners - 1) {
            u32 pair[] = { i, i + __builtin_ctz(partners) };
            __builtin_prefetch(counter(s->all, s->pair[AHEAD], false));
            u32 score = score_of(s, *s->pair++, &s->groups[pair[1]]);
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
    u8 moved_to[LONGEST_SPAN] = {};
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
    a->hash = a->hash * b->scale + b->hash;
    a->scale *= b->scale;
    a->count += b->count;
    a->is_fixed |= b->is_fixed;
    a->has_call |= b->has_call;
    a->ends_in_branch = b->ends_in_branch;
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

/* Acts on the counts of the last round, and lists the pairs for the next. */
static void schedule_batch(void *context, u32 index)
{
    const struct schedule *all = context;
    struct batch old = all->batches.at[index], batch = { .spans = { old.spans.at } };
    struct scheduler s = { all->prog, all, old.partners.at, .pair = old.pairs.at };
    for_each(span, &old.spans) {
        if (span + 2 < old.spans.at + old.spans.count)
            prefetch_forms(all->prog, &(struct block){ span[2].insns, .count = span[2].count });
        read_groups(&s, span);
        if (all->round && !choose_partners(&s))
            continue;
        join_partners(&s, span);
        if (all->round < all->rounds && s.group_count > 1) {
            list_pairs(&s, &batch);
            batch.spans.at[batch.spans.count++] = *span;
        }
    }
    for (int i = 0; i < AHEAD; i++)
        push(&batch.pairs, 0);
    free(old.partners.at);
    free(old.pairs.at);
    all->batches.at[index] = batch;
}

static void count_pairs(const struct schedule *all)
{
    memset(all->counts, 0, sizeof *all->counts << (32 - all->shift));
    for_each(batch, &all->batches)
        for (const u32 *pair = batch->pairs.at; pair + AHEAD < batch->pairs.at + batch->pairs.count; pair++) {
            __builtin_prefetch(counter(all, pair[AHEAD], false));
            u16 *first = counter(all, *pair, false), *second = counter(all, *pair, true);
            u32 count = MIN(MIN(*first, *second) + 1, UINT16_MAX);
            *first = MAX(*first, count);
            *second = MAX(*second, count);
        }
}

/* One spelling of each constant. */
static u32 respelled(struct program *prog, u32 id)
{
    const struct semantics *semantics = prog->arch->semantics;
    struct form form = prog->forms.at[id];
    u64 value;
    if (form.kind != INSN_PLAIN || form.flags || form.field || any_reg(form.reads) ||
        !has_reg(semantics->general, form.dest) || !same_regs(form.writes, reg_bit(form.dest)) ||
        !makes_number(prog->arch, &form, &value))
        return id;
    u32 usual = semantics->constant(prog, form.dest, value);
    return usual && prog->forms.at[usual].size <= form.size ? usual : id;
}

static void add_spans(struct schedule *s, struct program *prog, struct block *block, u32_vec *spellings)
{
    for_each_insn(insn, block) {
        if (form_of(prog, insn)->flags & FORM_RESERVES)
            return;
        extend(spellings, insn->form + 1);
        if (!spellings->at[insn->form])
            spellings->at[insn->form] = respelled(prog, insn->form);
        insn->form = spellings->at[insn->form];
    }
    for (u32 first = 0; first + 1 < block->count; first += LONGEST_SPAN) {
        if (!s->batches.count || last_of(&s->batches).spans.count == SPANS_EACH)
            push(&s->batches, (struct batch){});
        push(&last_of(&s->batches).spans,
             (struct span){ block->insns + first, UINT64_MAX, MIN(block->count - first, LONGEST_SPAN) });
    }
}

void schedule(struct pass_run *run, int rounds)
{
    struct program *prog = run->prog;
    struct schedule s = { .prog = prog, .rounds = rounds };
    u64 *reserved = find_reservations(prog), insn_count = 1;
    u32_vec spellings = {};
    if (!may_change(run, "schedule"))
        return;
    for_each_function(function, prog)
        for_each_block(block, function)
            if (!function->rigid && !block->is_data && !test_bit(reserved, block->id) && block->heat < WARM) {
                add_spans(&s, prog, block, &spellings);
                insn_count += block->count;
            }
    s.shift = MAX(__builtin_clzll(insn_count * COUNTERS_EACH + (1 << LINE_BITS)) - 32, LINE_BITS);
    s.counts = allocate_lines((size_t)1 << (32 - s.shift), sizeof *s.counts);
    for (s.round = 0; s.round <= rounds; s.round++) {
        if (s.round)
            count_pairs(&s);
        parallel_for(s.batches.count, schedule_batch, &s);
    }
    for_each(batch, &s.batches) {
        free(batch->spans.at);
        free(batch->pairs.at);
    }
    free(s.counts);
    free(s.batches.at);
    free(spellings.at);
    free(reserved);
}

#include "analysis/backward.h"

#include "ir/slices.h"
#include "ir/unwind.h"
#include "support/bitset.h"

enum { STEP = 6, MOST_PREFETCHED = 48 };

/* The edges of node n start at to[first[n]] and end with a 0. A node that is not in the graph has a `first` of 0. */
struct edges {
    u32 *first;
    u32_vec to;
};

struct listing {
    const struct program *prog;
    u32_vec *by_slice; /* For each block: its id, those that it depends on, and 0. */
};

static void list_dependencies(void *context, const struct slice *slice)
{
    const struct listing *listing = context;
    const struct program *prog = listing->prog;
    u32_vec list = {};
    for_each_function_in(function, slice)
        for_each_block(block, function) {
            push(&list, block->id);
            struct exits exits = exits_of(prog, block);
            for (u32 exit; (exit = next_exit(&exits));)
                push(&list, exit);
            for_each_insn(insn, block) {
                if (branch_target_id(prog, insn) && gist_of(prog, insn).is_call)
                    push(&list, insn->target);
                if (landing_pad_id(prog, insn) && gist_of(prog, insn).may_throw)
                    push(&list, landing_pad_id(prog, insn));
            }
            push(&list, 0);
        }
    listing->by_slice[slice->index] = list;
}

static struct edges find_dependencies(const struct program *prog)
{
    struct edges edges = { .first = allocate(prog->blocks.count, sizeof(u32)) };
    struct listing listing = { prog, allocate(slice_limit(prog), sizeof(u32_vec)) };
    for_each_slice(prog, list_dependencies, &listing);
    for (u32_vec *list = listing.by_slice; list < listing.by_slice + slice_limit(prog); list++) {
        for (u32 i = 0; i < list->count; i++)
            if (!i || !list->at[i - 1])
                edges.first[list->at[i]] = edges.to.count + i + 1;
        push_all(&edges.to, list);
        free(list->at);
    }
    free(listing.by_slice);
    return edges;
}

struct visit {
    u32 node, edge;
};

static u32_vec postorder(const struct edges *edges, u32 count)
{
    u32_vec order = {};
    u64 *visited = new_bitset(count);
    vec(struct visit) stack = {};
    reserve(&order, count);
    for (u32 root = 1; root < count; root++) {
        for (u32 next = root; next || stack.count;) {
            if (next && claim_bit(visited, next) && edges->first[next])
                push(&stack, (struct visit){ next, edges->first[next] });
            next = stack.count ? edges->to.at[last_of(&stack).edge++] : 0;
            if (!next && stack.count)
                order.at[order.count++] = pop(&stack).node;
        }
    }
    free(stack.at);
    free(visited);
    return order;
}

/* The ranks of the blocks that depend on the one of rank r are ranks[first[r]] up to ranks[first[r + 1]]. */
struct dependents {
    u32 *first, *ranks;
};

static struct dependents find_dependents(struct edges *edges, const u32_vec *order, u32 count)
{
    struct dependents back = { allocate(order->count + 3, sizeof(u32)), allocate(edges->to.count, sizeof(u32)) };
    u32 *rank_after = allocate(count, sizeof *rank_after); /* 0 for a block that is not in the graph. */
    for (u32 rank = 0; rank < order->count; rank++)
        rank_after[order->at[rank]] = rank + 1;
    for (u32 *at = edges->to.at; at < edges->to.at + edges->to.count; at++)
        while (*++at)
            back.first[rank_after[*at] + 1]++;
    for (u32 i = 1; i < order->count + 3; i++)
        back.first[i] += back.first[i - 1];
    for (u32 *at = edges->to.at; at < edges->to.at + edges->to.count; at++)
        for (u32 dependent = rank_after[*at] - 1; *++at;)
            back.ranks[back.first[rank_after[*at]]++] = dependent;
    free(rank_after);
    return back;
}

/* We know the order long before, and what a block needs lies all over memory. Each step needs the one before. */
static void prefetch_after(const struct program *prog, const struct backward_problem *problem, const u32 *next)
{
    const u8 *values = problem->values;
    __builtin_prefetch(&prog->blocks.at[next[4 * STEP]]);
    const struct block *block = prog->blocks.at[next[3 * STEP]];
    __builtin_prefetch(block);
    __builtin_prefetch(&block->alignment);

    block = prog->blocks.at[next[2 * STEP]];
    __builtin_prefetch(block->function);
    __builtin_prefetch(block->next);
    __builtin_prefetch(values + block->id * problem->value_size);
    for (u32 i = 0; i < MIN(block->count, MOST_PREFETCHED) + 2; i += 3)
        __builtin_prefetch(block->insns + MIN(i, block->count));

    block = prog->blocks.at[next[STEP]];
    for (const struct insn *insn = block->insns; insn < block->insns + MIN(block->count, MOST_PREFETCHED); insn++) {
        __builtin_prefetch(form_of(prog, insn));
        __builtin_prefetch(values + (kind_of(insn->target) == TARGET_BLOCK ? insn->target : 0) * problem->value_size);
    }
}

void solve_backward(const struct program *prog, struct backward_problem problem)
{
    enum { NEAR = 512 }; /* We go back this far at once, so that a loop settles while it is in the cache. */
    struct edges dependencies = find_dependencies(prog);
    u32_vec order = postorder(&dependencies, prog->blocks.count);
    struct dependents dependents = find_dependents(&dependencies, &order, prog->blocks.count);
    free(dependencies.first);
    free(dependencies.to.at);

    u64 *stale = new_bitset(order.count);
    for (u32 rank = 0; rank < order.count; rank++)
        set_bit(stale, rank);
    for (u32 start = 0, restart; start < order.count; start = restart) {
        restart = order.count;
        for (u32 rank, next = start, reached = 0; (rank = next_bit(stale, next, order.count)) < order.count;) {
            next = rank + 1;
            if (rank > reached && rank + 4 * STEP < order.count)
                prefetch_after(prog, &problem, order.at + rank);
            reached = MAX(reached, rank);
            clear_bit(stale, rank);
            if (!problem.update(problem.context, prog->blocks.at[order.at[rank]]))
                continue;
            for (u32 edge = dependents.first[rank]; edge < dependents.first[rank + 1]; edge++) {
                u32 dependent = dependents.ranks[edge];
                set_bit(stale, dependent);
                if (dependent + NEAR < reached)
                    restart = MIN(restart, dependent);
                else
                    next = MIN(next, dependent);
            }
        }
    }
    free(dependents.first);
    free(dependents.ranks);
    free(order.at);
    free(stale);
}

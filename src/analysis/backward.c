#include "analysis/backward.h"

#include "support/bitset.h"

/* The edges of node n are to[first[n]] up to to[first[n + 1]]. */
struct edges {
    u32 *first;
    u32_vec to;
};

static struct edges find_dependencies(const struct program *prog, u64 *is_linked)
{
    struct edges edges = { .first = allocate(prog->blocks.count + 1, sizeof(u32)) };
    block_vec successors = { 0 };
    for_each_function(function, prog)
        for_each_block(block, function)
            set_bit(is_linked, block->id);
    for (u32 id = 1; id < prog->blocks.count; id++) {
        const struct block *block = prog->blocks.at[id];
        if (test_bit(is_linked, id)) {
            find_successors(prog, block, &successors);
            for_each(successor, &successors)
                push(&edges.to, (*successor)->id);
            for_each_insn(insn, block)
                if (insn->target && kind_of(insn->target) == TARGET_BLOCK && form_of(prog, insn)->kind == INSN_CALL)
                    push(&edges.to, insn->target);
        }
        edges.first[id + 1] = edges.to.count;
    }
    free(successors.at);
    return edges;
}

struct visit {
    u32 node, edge;
};

/* Clears `unvisited` as it goes. */
static u32_vec postorder(const struct edges *edges, u32 count, u64 *unvisited)
{
    u32_vec order = { 0 };
    vec(struct visit) stack = { 0 };
    reserve(&order, count);
    for (u32 root = 1; root < count; root++) {
        for (u32 next = root; next || stack.count;) {
            if (next && test_bit(unvisited, next)) {
                clear_bit(unvisited, next);
                push(&stack, (struct visit){ next, edges->first[next] });
            }
            next = 0;
            if (stack.count && last_of(&stack).edge < edges->first[last_of(&stack).node + 1])
                next = edges->to.at[last_of(&stack).edge++];
            else if (stack.count)
                order.at[order.count++] = pop(&stack).node;
        }
    }
    free(stack.at);
    return order;
}

/* From each block to the places in `order` of those that depend on it. */
static struct edges reversed(const struct edges *edges, u32 count, const u32_vec *order)
{
    struct edges back = { .first = allocate(count + 2, sizeof(u32)) };
    extend(&back.to, edges->to.count);
    for_each(to, &edges->to)
        back.first[*to + 2]++;
    for (u32 id = 2; id < count + 2; id++)
        back.first[id] += back.first[id - 1];
    for (u32 rank = 0; rank < order->count; rank++)
        for (u32 edge = edges->first[order->at[rank]]; edge < edges->first[order->at[rank] + 1]; edge++)
            back.to.at[back.first[edges->to.at[edge] + 1]++] = rank;
    return back;
}

static void free_edges(struct edges *edges)
{
    free(edges->first);
    free(edges->to.at);
}

void solve_backward(const struct program *prog, bool (*update)(void *context, const struct block *block), void *context)
{
    u64 *stale = new_bitset(prog->blocks.count);
    struct edges dependencies = find_dependencies(prog, stale);
    u32_vec order = postorder(&dependencies, prog->blocks.count, stale);
    struct edges dependents = reversed(&dependencies, prog->blocks.count, &order);
    free_edges(&dependencies);

    for (u32 rank = 0; rank < order.count; rank++)
        set_bit(stale, rank);
    for (u32 start = 0, restart; start < order.count; start = restart) {
        restart = order.count;
        for (u32 rank = next_bit(stale, start, order.count); rank < order.count;
             rank = next_bit(stale, rank + 1, order.count)) {
            u32 id = order.at[rank];
            clear_bit(stale, rank);
            if (!update(context, prog->blocks.at[id]))
                continue;
            for (u32 edge = dependents.first[id]; edge < dependents.first[id + 1]; edge++) {
                u32 dependent = dependents.to.at[edge];
                set_bit(stale, dependent);
                restart = dependent <= rank ? MIN(restart, dependent) : restart;
            }
        }
    }
    free_edges(&dependents);
    free(order.at);
    free(stale);
}

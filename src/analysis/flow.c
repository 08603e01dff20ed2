#include "analysis/flow.h"

#include "support/bitset.h"

static void add_nodes(struct flow *flow, const u64 *entries)
{
    u32 count = 1;
    for_each_block(block, flow->function)
        block->node = count++;
    flow->nodes.count = flow->edges.count = 0;
    reserve(&flow->nodes, count);
    push(&flow->nodes, (struct node){});
    for_each_block(block, flow->function) {
        push(&flow->nodes, (struct node){ .block = block });
        if (block->node == 1 || test_bit(entries, block->id))
            push(&flow->edges, block->node);
    }
    flow->nodes.at[ROOT].successor_count = flow->edges.count;
}

static inline void add_successor(struct flow *flow, u32 from, const struct block *block)
{
    u32 to = block->function == flow->function ? block->node : ROOT, *last_source = flow->scratch.at;
    flow->nodes.at[from].leaves |= to == ROOT;
    if (to != ROOT && last_source[to] != from)
        push(&flow->edges, to);
    last_source[to] = from;
}

static void add_successors(struct flow *flow, const struct program *prog)
{
    flow_scratch(flow, flow->nodes.count);
    for (u32 from = 1; from < flow->nodes.count; from++) {
        struct node *node = &flow->nodes.at[from];
        struct successors successors = successors_of(prog, node->block);
        node->successors = flow->edges.count;
        for (u32 id; (id = next_successor(prog, &successors));)
            add_successor(flow, from, prog->blocks.at[id]);
        node->successor_count = flow->edges.count - node->successors;
    }
}

static void discover(struct flow *flow, u32 node, u32 parent)
{
    flow->nodes.at[node].is_reached = true;
    flow->nodes.at[node].parent = parent;
    flow->nodes.at[node].number = flow->by_number.count;
    push(&flow->by_number, node);
}

/* Leaves the nodes in postorder. */
static void search_depth_first(struct flow *flow)
{
    u32 *edges_done = flow_scratch(flow, flow->nodes.count);
    flow->order.count = flow->by_number.count = 0;
    discover(flow, ROOT, ROOT);
    for (u32 at = ROOT; flow->order.count < flow->by_number.count;) {
        const struct node *node = &flow->nodes.at[at];
        if (edges_done[at] == node->successor_count) {
            push(&flow->order, at);
            at = node->parent;
            continue;
        }
        u32 to = flow->edges.at[node->successors + edges_done[at]++];
        if (!flow->nodes.at[to].is_reached) {
            discover(flow, to, at);
            at = to;
        }
    }
}

static void rank_nodes(struct flow *flow)
{
    u32 count = flow->order.count;
    for (u32 i = 0; i < count; i++)
        flow->nodes.at[flow->order.at[i]].rank = count - 1 - i;
    for_each(node, &flow->by_number)
        flow->order.at[flow->nodes.at[*node].rank] = *node;
}

static void add_predecessors(struct flow *flow)
{
    struct node *nodes = flow->nodes.at;
    for_each(from, &flow->order)
        for_each_successor(to, flow, *from)
            nodes[*to].predecessor_count++;

    u32 end = flow->edges.count;
    for_each(node, &flow->nodes) {
        node->predecessors = end;
        end += node->predecessor_count;
        node->predecessor_count = 0;
        if (!node->is_reached)
            node->successor_count = 0;
    }
    extend(&flow->edges, end);

    flow->has_cycle = false;
    for (u32 from = 0; from < flow->nodes.count; from++)
        for_each_successor(to, flow, from) {
            flow->edges.at[nodes[*to].predecessors + nodes[*to].predecessor_count++] = from;
            flow->has_cycle |= nodes[*to].rank <= nodes[from].rank;
        }
}

void build_flow(struct flow *flow, const struct program *prog, const struct function *function, const u64 *entries)
{
    flow->function = function;
    add_nodes(flow, entries);
    add_successors(flow, prog);
    search_depth_first(flow);
    rank_nodes(flow);
    add_predecessors(flow);
}

void free_flow(struct flow *flow)
{
    free(flow->nodes.at);
    free(flow->edges.at);
    free(flow->order.at);
    free(flow->loops.at);
    free(flow->by_number.at);
    free(flow->scratch.at);
    free(flow->found.at);
}

#include "analysis/flow.h"

#include "support/bitset.h"

static void add_nodes(struct flow *flow, const struct program *prog, const struct function *function)
{
    extend(&flow->node_ids, prog->blocks.count);
    flow->nodes.count = 0;
    push(&flow->nodes, (struct node){});
    for_each_block(block, function) {
        flow->node_ids.at[block->id] = flow->nodes.count;
        push(&flow->nodes, (struct node){ .block = block });
    }
}

static void add_successors(struct flow *flow, const struct program *prog, const u64 *entries)
{
    flow->edges.count = 0;
    for (u32 i = 1; i < flow->nodes.count; i++)
        if (i == 1 || test_bit(entries, flow->nodes.at[i].block->id))
            push(&flow->edges, i);
    flow->nodes.at[ROOT].successor_count = flow->edges.count;

    u32 *last_source = flow_scratch(flow, flow->nodes.count);
    for (u32 i = 1; i < flow->nodes.count; i++) {
        struct node *node = &flow->nodes.at[i];
        node->successors = flow->edges.count;
        find_successors(prog, node->block, &flow->found);
        for_each(block, &flow->found) {
            u32 to = node_of(flow, *block);
            node->leaves |= to == ROOT;
            if (to != ROOT && last_source[to] != i)
                push(&flow->edges, to);
            last_source[to] = i;
        }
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
    add_nodes(flow, prog, function);
    add_successors(flow, prog, entries);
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
    free(flow->node_ids.at);
    free(flow->by_number.at);
    free(flow->scratch.at);
    free(flow->found.at);
}

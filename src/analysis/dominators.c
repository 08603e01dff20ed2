/* Lengauer and Tarjan's algorithm, with path compression. Nodes are named by their depth-first numbers here. */
#include "analysis/flow.h"

struct vertex {
    u32 semi, dominator;
    u32 ancestor, best; /* In the forest of finished vertices: the one of least `semi` on the way to `ancestor`. */
    u32 bucket, next;   /* The list of those whose `semi` this is. */
    u32 below;          /* The way back down a path that is being compressed. */
};

/* Vertices from `finished` on are linked to their parents. */
static u32 best_above(struct vertex *all, u32 start, u32 finished)
{
    u32 at = start;
    for (; all[at].ancestor >= finished; at = all[at].ancestor)
        all[all[at].ancestor].below = at;
    for (; at != start; at = all[at].below) {
        struct vertex *lower = &all[all[at].below];
        if (all[all[at].best].semi < all[lower->best].semi)
            lower->best = all[at].best;
        lower->ancestor = all[at].ancestor;
    }
    return all[start].best;
}

static void finish_vertex(const struct flow *flow, struct vertex *all, u32 number)
{
    struct vertex *vertex = &all[number];
    for_each_predecessor(node, flow, flow->by_number.at[number]) {
        u32 from = flow->nodes.at[*node].number;
        u32 semi = from <= number ? from : all[best_above(all, from, number + 1)].semi;
        vertex->semi = MIN(vertex->semi, semi);
    }
    vertex->next = all[vertex->semi].bucket;
    all[vertex->semi].bucket = number;

    u32 parent = vertex->ancestor;
    for (u32 waiting = all[parent].bucket; waiting; waiting = all[waiting].next) {
        u32 best = best_above(all, waiting, number);
        all[waiting].dominator = all[best].semi < all[waiting].semi ? best : parent;
    }
    all[parent].bucket = 0;
}

/* Children are listed in reverse postorder, and each subtree gets a range of numbers. */
static void link_tree(struct flow *flow)
{
    struct node *nodes = flow->nodes.at;
    for (u32 rank = flow->order.count - 1; rank > 0; rank--) {
        struct node *node = &nodes[flow->order.at[rank]], *parent = &nodes[node->dominator];
        node->sibling = parent->child;
        parent->child = flow->order.at[rank];
        parent->tree_size += ++node->tree_size;
    }
    nodes[ROOT].tree_size++;
    for_each(parent, &flow->order) {
        u32 start = nodes[*parent].tree_start + 1;
        for (u32 child = nodes[*parent].child; child; child = nodes[child].sibling) {
            nodes[child].tree_start = start;
            start += nodes[child].tree_size;
        }
    }
}

void find_dominators(struct flow *flow)
{
    struct node *nodes = flow->nodes.at;
    u32 count = flow->by_number.count;
    struct vertex *all = (struct vertex *)flow_scratch(flow, count * (sizeof *all / sizeof(u32)));
    for (u32 i = 0; i < count; i++)
        all[i] = (struct vertex){ .semi = i, .best = i, .ancestor = nodes[nodes[flow->by_number.at[i]].parent].number };
    for (u32 i = count - 1; i > 0; i--)
        finish_vertex(flow, all, i);
    for (u32 i = 1; i < count; i++) {
        if (all[i].dominator != all[i].semi)
            all[i].dominator = all[all[i].dominator].dominator;
        nodes[flow->by_number.at[i]].dominator = flow->by_number.at[all[i].dominator];
    }
    link_tree(flow);
}

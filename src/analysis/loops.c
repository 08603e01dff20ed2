/* Havlak's loop forest. A loop is a header, and those of its descendants in the depth-first tree that reach it through
 * such descendants. Headers are taken from the last found to the first, and each loop is collapsed into its header.
 *
 * As Ramalingam showed, this stays nearly linear on irreducible graphs if an edge is kept out of sight until the
 * search has come up to the common ancestor of its ends. */
#include "analysis/flow.h"

struct member {
    u32 leader;          /* Towards the header that it has been collapsed into. */
    u32 hidden, arrived; /* Lists of edges: those whose ends meet here, and those in sight that lead here. */
    u32 next;            /* In the work list. */
};

struct link {
    u32 from, to, next;
};

struct forest {
    struct flow *flow;
    struct member *members; /* By node. */
    struct link *links;     /* From 1. */
    u32 *path;              /* From the root of the depth-first tree. */
};

/* The last of the path's nodes that was found no later than `node`. */
static u32 common_ancestor(const struct forest *forest, u32 length, u32 node)
{
    const struct node *nodes = forest->flow->nodes.at;
    return forest->path[count_while(i, length, nodes[forest->path[i]].number <= nodes[node].number) - 1];
}

static void hide_edges(struct forest *forest)
{
    const struct flow *flow = forest->flow;
    u32 length = 0, link_count = 0;
    for_each(from, &flow->by_number) {
        while (length && forest->path[length - 1] != flow->nodes.at[*from].parent)
            length--;
        forest->path[length++] = *from;
        forest->members[*from].leader = *from;
        for_each_successor(to, flow, *from) {
            if (!is_forward(flow, *from, *to))
                continue;
            struct member *ancestor = &forest->members[common_ancestor(forest, length, *to)];
            forest->links[++link_count] = (struct link){ *from, *to, ancestor->hidden };
            ancestor->hidden = link_count;
        }
    }
}

static u32 leader_of(struct member *members, u32 node)
{
    while (members[node].leader != node)
        node = members[node].leader = members[members[node].leader].leader;
    return node;
}

static void show_edges(struct forest *forest, u32 ancestor)
{
    for (u32 link = forest->members[ancestor].hidden, next; link; link = next) {
        struct member *to = &forest->members[leader_of(forest->members, forest->links[link].to)];
        next = forest->links[link].next;
        forest->links[link].next = to->arrived;
        to->arrived = link;
    }
}

/* Adds a node, or the loop that holds it, to the newest loop, and to the work list. */
static void absorb(struct forest *forest, u32 header, u32 node)
{
    struct flow *flow = forest->flow;
    struct member *members = forest->members;
    u32 leader = leader_of(members, node), *loop = &flow->nodes.at[leader].loop;
    if (leader == header)
        return;
    *(*loop ? &flow->loops.at[*loop].parent : loop) = flow->loops.count - 1;
    members[leader].leader = header;
    members[leader].next = members[header].next;
    members[header].next = leader;
}

static void collapse_loop(struct forest *forest, u32 header)
{
    struct flow *flow = forest->flow;
    struct member *members = forest->members;
    for_each_predecessor(latch, flow, header) {
        if (is_forward(flow, *latch, header))
            continue;
        if (!flow->nodes.at[header].loop) {
            flow->nodes.at[header].loop = flow->loops.count;
            push(&flow->loops, (struct loop){ .header = header, .tree_size = 1 });
        }
        absorb(forest, header, *latch);
    }
    for (u32 node; (node = members[header].next);) {
        members[header].next = members[node].next;
        for (u32 link = members[node].arrived; link; link = forest->links[link].next)
            absorb(forest, header, forest->links[link].from);
    }
}

/* Gives each loop a range of numbers that holds those of the loops inside it. */
static void number_loops(struct flow *flow)
{
    struct loop *loops = flow->loops.at;
    u32 *used = flow_scratch(flow, flow->loops.count);
    for (u32 i = 1; i < flow->loops.count; i++)
        loops[loops[i].parent].tree_size += loops[i].tree_size;
    for (u32 i = flow->loops.count - 1; i > 0; i--) {
        u32 parent = loops[i].parent;
        loops[i].depth = loops[parent].depth + 1;
        loops[i].tree_start = loops[parent].tree_start + 1 + used[parent];
        used[parent] += loops[i].tree_size;
    }
}

void find_loops(struct flow *flow)
{
    flow->loops.count = 0;
    push(&flow->loops, (struct loop){ .tree_size = 1 });
    if (!flow->has_cycle)
        return;

    size_t member_words = flow->nodes.count * (sizeof(struct member) / sizeof(u32));
    size_t link_words = (flow->edges.count + 1) * (sizeof(struct link) / sizeof(u32));
    u32 *memory = flow_scratch(flow, member_words + link_words + flow->nodes.count);
    struct forest forest = { flow, (struct member *)memory, (struct link *)(memory + member_words),
                             memory + member_words + link_words };
    hide_edges(&forest);
    for (u32 number = flow->by_number.count - 1; number > 0; number--) {
        show_edges(&forest, flow->by_number.at[number]);
        collapse_loop(&forest, flow->by_number.at[number]);
    }
    number_loops(flow);
}

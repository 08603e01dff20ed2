/* The flow graph of one function, its dominator tree and its loop forest.
 *
 * Call build_flow(), then find_dominators() and find_loops() as needed, in either order. Each takes nearly linear time.
 * A zeroed `struct flow` is empty; use one for many functions, and it keeps its memory. Threads may work on different
 * functions at once. */
#pragma once

#include "analysis/graph.h"

/* Node 0 has no block, and an edge to each entry. The blocks follow in the order of memory. */
enum { ROOT = 0 };

struct node {
    struct block *block;
    u32 successors, successor_count; /* In `edges`, each once. */
    u32 predecessors, predecessor_count;
    u32 rank;        /* Index in `order`. */
    bool is_reached; /* From an entry. If not, it has no edges, no dominator and no loop. */
    bool leaves;     /* It has an edge to another function as well. */

    /* The depth-first tree: the order of discovery, and the node that it was found from. */
    u32 number, parent;

    /* The dominator tree. A child or sibling of 0 is none. */
    u32 dominator, child, sibling;
    u32 tree_start, tree_size;

    u32 loop; /* The innermost one around it, or 0. */
};

/* Control can enter an irreducible loop at other nodes than its header, which then does not dominate them. */
struct loop {
    u32 header, parent;
    u32 depth;                 /* 1 for an outermost loop. */
    u32 tree_start, tree_size; /* The size counts it and the loops inside it. */
};

struct flow {
    const struct function *function;
    vec(struct node) nodes;
    u32_vec edges;
    u32_vec order;          /* The nodes that are reached, in reverse postorder: ROOT is first. */
    vec(struct loop) loops; /* From 1, inner before outer. Loop 0 is the whole function, at depth 0. */
    bool has_cycle;

    u32_vec by_number, scratch;
    block_vec found;
};

/* `entries` is from find_entries(). The function's first block is always one. */
void build_flow(struct flow *flow, const struct program *prog, const struct function *function, const u64 *entries);
void find_dominators(struct flow *flow);
void find_loops(struct flow *flow);
void free_flow(struct flow *flow);

/* `name` points to each node number in turn. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define for_each_edge(name, flow, first, count) \
    for (const u32 *name = (flow)->edges.at + (first), *name##_end = name + (count); name < name##_end; name++)
/* NOLINTEND(bugprone-macro-parentheses) */
#define for_each_successor(name, flow, node) \
    for_each_edge(name, flow, (flow)->nodes.at[node].successors, (flow)->nodes.at[node].successor_count)
#define for_each_predecessor(name, flow, node) \
    for_each_edge(name, flow, (flow)->nodes.at[node].predecessors, (flow)->nodes.at[node].predecessor_count)

/* ROOT for a block of another function, or one made since. */
static inline u32 node_of(const struct flow *flow, const struct block *block)
{
    u32 node = block->function == flow->function ? block->node : ROOT;
    return node < flow->nodes.count && flow->nodes.at[node].block == block ? node : ROOT;
}

/* Whether an edge leads on in reverse postorder, and so closes no cycle. */
static inline bool is_forward(const struct flow *flow, u32 from, u32 to)
{
    return flow->nodes.at[from].rank < flow->nodes.at[to].rank;
}

/* Both must be reached. A node dominates itself. */
static inline bool dominates(const struct flow *flow, u32 above, u32 below)
{
    const struct node *top = &flow->nodes.at[above];
    return flow->nodes.at[below].tree_start - top->tree_start < top->tree_size;
}

static inline bool is_in_loop(const struct flow *flow, u32 node, u32 loop)
{
    const struct loop *outer = &flow->loops.at[loop];
    return flow->loops.at[flow->nodes.at[node].loop].tree_start - outer->tree_start < outer->tree_size;
}

static inline u32 loop_depth(const struct flow *flow, const struct block *block)
{
    return flow->loops.at[flow->nodes.at[node_of(flow, block)].loop].depth;
}

/* Whether the block is in a loop that holds no other. */
static inline bool is_in_innermost_loop(const struct flow *flow, const struct block *block)
{
    u32 loop = flow->nodes.at[node_of(flow, block)].loop;
    return loop && flow->loops.at[loop].tree_size == 1;
}

/* `count` zeroes that last until the next call. */
static inline u32 *flow_scratch(struct flow *flow, size_t count)
{
    flow->scratch.count = 0;
    extend(&flow->scratch, count);
    return flow->scratch.at;
}

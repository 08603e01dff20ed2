/* Ukkonen's algorithm, followed by a pass that numbers the leaves so that each subtree is a range.

   On a large program nearly every step is a cache miss, so the tree stores as little as it can:

   - A leaf is only the position where its suffix starts, and an edge has no label. A node knows one occurrence of its
     string and its length, which gives every symbol on the way to it.
   - The root finds its children in an array indexed by symbol. Another node holds its first two itself, and most have
     no more. The rest share one hash table.
   - An edge that starts with UNIQUE_SYMBOL can never be followed, so it is not stored at all.

   The tree therefore cannot be walked downwards. The numbering goes by parents and depths alone. */
#include "support/suffix_tree.h"

#include "support/memory.h"

#include <stdlib.h>

/* A child is the index of a node, or LEAF plus a position in the text. The root is nobody's child. */
constexpr u32 ROOT = 0;
constexpr u32 NO_CHILD = ROOT;
constexpr u32 LEAF = 1u << 31;

enum { STEP = 4 }; /* Symbols between the stages of prefetching. */

struct edge {
    u32 symbol; /* The first on the edge. */
    u32 child;
};

struct node {
    u32 start, depth; /* The path from the root spells text[start] to text[start + depth - 1]. */
    u32 link;         /* The node for the same string without its first symbol. */
    u32 parent : 31;
    u32 overflows : 1; /* It has more edges in the hash table. */
    struct edge edges[2];
};

struct overflow_edge {
    u32 parent;
    struct edge edge;
};

struct builder {
    const u32 *text;
    struct node *nodes;
    u32 node_count;
    u32 *leaf_parents;  /* By position. */
    u32 *root_children; /* By symbol. */
    struct overflow_edge *overflow;
    u64 overflow_count, overflow_slots;
};

static u64 overflow_index(const struct builder *b, u32 parent, u32 symbol)
{
    u64 hash = (parent * HASH_FACTOR + symbol) * HASH_FACTOR >> 32;
    return hash * b->overflow_slots >> 32;
}

/* The slot that holds this edge, or the empty one where it belongs. */
static struct overflow_edge *overflow_slot(const struct builder *b, u32 parent, u32 symbol)
{
    for (u64 i = overflow_index(b, parent, symbol);; i = i + 1 == b->overflow_slots ? 0 : i + 1) {
        struct overflow_edge *slot = &b->overflow[i];
        if (slot->edge.child == NO_CHILD || (slot->parent == parent && slot->edge.symbol == symbol))
            return slot;
    }
}

static void add_overflow_edge(struct builder *b, u32 parent, struct edge edge)
{
    size_t capacity = b->overflow_slots;
    if (++b->overflow_count > capacity / 5 * 4) {
        struct overflow_edge *old = b->overflow;
        b->overflow = allocate(2 * capacity, sizeof *old);
        b->overflow_slots *= 2;
        for (size_t i = 0; i < capacity; i++)
            if (old[i].edge.child != NO_CHILD)
                *overflow_slot(b, old[i].parent, old[i].edge.symbol) = old[i];
        free(old);
    }
    *overflow_slot(b, parent, edge.symbol) = (struct overflow_edge){ parent, edge };
}

/* Where the child along `symbol` is stored. It reads NO_CHILD, or is null, if there is none. */
static u32 *find_child(const struct builder *b, u32 parent, u32 symbol)
{
    if (parent == ROOT)
        return &b->root_children[symbol];
    struct node *node = &b->nodes[parent];
    for (size_t i = 0; i < COUNT_OF(node->edges); i++)
        if (node->edges[i].symbol == symbol)
            return &node->edges[i].child;
    return node->overflows ? &overflow_slot(b, parent, symbol)->edge.child : nullptr;
}

static bool has_child(const struct builder *b, u32 parent, u32 symbol)
{
    const u32 *child = symbol == UNIQUE_SYMBOL ? nullptr : find_child(b, parent, symbol);
    return child && *child != NO_CHILD;
}

static void add_child(struct builder *b, u32 parent, u32 symbol, u32 child)
{
    if (child & LEAF)
        b->leaf_parents[child - LEAF] = parent;
    else
        b->nodes[child].parent = parent;

    struct node *node = &b->nodes[parent];
    struct edge edge = { symbol, child };
    if (symbol == UNIQUE_SYMBOL)
        return;
    if (parent == ROOT) {
        b->root_children[symbol] = child;
    } else if (node->edges[0].child == NO_CHILD) {
        node->edges[0] = edge;
    } else if (node->edges[1].child == NO_CHILD) {
        node->edges[1] = edge;
    } else {
        node->overflows = true;
        add_overflow_edge(b, parent, edge);
    }
}

static u32 start_of(const struct builder *b, u32 child)
{
    return child & LEAF ? child - LEAF : b->nodes[child].start;
}

/* Moves *node down along the `length` symbols from `start`, which are known to be in the tree. Returns null if they
   end at a node, and otherwise the child on whose edge they end. */
static u32 *descend(const struct builder *b, u32 *node, u32 start, u32 length)
{
    while (b->nodes[*node].depth < length) {
        u32 *child = find_child(b, *node, b->text[start + b->nodes[*node].depth]);
        assert(child && *child != NO_CHILD);
        if (*child & LEAF || b->nodes[*child].depth > length)
            return child;
        *node = *child;
    }
    return nullptr;
}

/* Puts a new node, at `depth`, between a parent and its child. */
static u32 split_edge(struct builder *b, u32 parent, u32 *child, u32 depth)
{
    u32 middle = b->node_count++;
    u32 start = start_of(b, *child);
    b->nodes[middle] = (struct node){ .start = start, .depth = depth, .parent = parent };
    add_child(b, middle, b->text[start + depth], *child);
    *child = middle;
    return middle;
}

static u32 inner_root_child(const struct builder *b, u32 symbol)
{
    return symbol == UNIQUE_SYMBOL || b->root_children[symbol] & LEAF ? ROOT : b->root_children[symbol];
}

/* Most suffixes leave the tree within a few symbols, so their way can be fetched before their turn. */
static void prefetch_suffixes(const struct builder *b, const u32 *next)
{
    __builtin_prefetch(&b->root_children[next[3 * STEP] == UNIQUE_SYMBOL ? 0 : next[3 * STEP]]);

    u32 first = inner_root_child(b, next[2 * STEP]);
    __builtin_prefetch(&b->nodes[first]);
    __builtin_prefetch(&b->overflow[overflow_index(b, first, next[2 * STEP + 1])]);

    first = inner_root_child(b, next[STEP]);
    const u32 *second = first && next[STEP + 1] != UNIQUE_SYMBOL ? find_child(b, first, next[STEP + 1]) : nullptr;
    if (second && *second & LEAF) {
        __builtin_prefetch(&b->text[*second - LEAF]);
    } else if (second) {
        __builtin_prefetch(&b->nodes[*second]);
        __builtin_prefetch(&b->overflow[overflow_index(b, *second, next[STEP + 2])]);
    }
}

static void insert_suffixes(struct builder *b, u32 length)
{
    u32 suffix = 0;  /* The longest suffix that has no leaf yet, because so far it repeats earlier text. */
    u32 node = ROOT; /* A node on its path. */
    for (u32 end = 0; end < length; end++) {
        if (end + 3 * STEP < length)
            prefetch_suffixes(b, b->text + end);
        u32 symbol = b->text[end];
        u32 unlinked = ROOT; /* The node that the previous suffix made, if it made one. */
        for (; suffix <= end; suffix++, node = b->nodes[node].link) {
            u32 matched = end - suffix;
            u32 *child = descend(b, &node, suffix, matched);
            if (child && symbol != UNIQUE_SYMBOL && symbol == b->text[start_of(b, *child) + matched])
                break;

            u32 fork = child ? split_edge(b, node, child, matched) : node;
            if (unlinked != ROOT)
                b->nodes[unlinked].link = fork;
            unlinked = child ? fork : ROOT;
            if (!child && has_child(b, fork, symbol))
                break;
            add_child(b, fork, symbol, LEAF + suffix);
        }
    }
    assert(suffix == length);
}

/* A counting sort. It gives each node's place in order of depth, where parents come before their children. */
static u32 *rank_by_depth(const struct builder *b)
{
    u32 deepest = 0;
    for (u32 i = 0; i < b->node_count; i++)
        deepest = MAX(deepest, b->nodes[i].depth);

    u32 *next_rank = allocate((size_t)deepest + 2, sizeof *next_rank);
    for (u32 i = 0; i < b->node_count; i++)
        next_rank[b->nodes[i].depth + 1]++;
    for (u32 depth = 1; depth <= deepest; depth++)
        next_rank[depth] += next_rank[depth - 1];

    u32 *ranks = allocate(b->node_count, sizeof *ranks);
    for (u32 i = 0; i < b->node_count; i++)
        ranks[i] = next_rank[b->nodes[i].depth]++;
    free(next_rank);
    return ranks;
}

/* What is left of a node once the tree is complete. */
struct subtree {
    u32 parent, depth, leaf_count;
    u32 next_leaf; /* The first place in its range of leaves that is not given out yet. */
};

/* Renames each node to its rank, in the result and in leaf_parents. */
static struct subtree *sort_subtrees(const struct builder *b, u32 length)
{
    u32 *ranks = rank_by_depth(b);
    struct subtree *subtrees = allocate(b->node_count, sizeof *subtrees);
    for (u32 i = 0; i < b->node_count; i++)
        subtrees[ranks[i]] = (struct subtree){ .parent = ranks[b->nodes[i].parent], .depth = b->nodes[i].depth };
    for (u32 i = 0; i < length; i++)
        b->leaf_parents[i] = ranks[b->leaf_parents[i]];
    free(ranks);
    return subtrees;
}

/* Counts leaves from the bottom up, then divides each node's range among its children from the top down. */
static struct suffix_tree number_leaves(struct subtree *subtrees, u32 count, const u32 *leaf_parents, u32 length)
{
    for (u32 i = 0; i < length; i++)
        subtrees[leaf_parents[i]].leaf_count++;
    for (u32 i = count - 1; i > ROOT; i--)
        subtrees[subtrees[i].parent].leaf_count += subtrees[i].leaf_count;

    struct suffix_tree tree = {
        .nodes = allocate(count - 1, sizeof *tree.nodes),
        .node_count = count - 1,
        .leaves = allocate(length, sizeof *tree.leaves),
    };
    for (u32 i = 1; i < count; i++) {
        struct subtree *node = &subtrees[i], *parent = &subtrees[node->parent];
        node->next_leaf = parent->next_leaf;
        parent->next_leaf += node->leaf_count;
        tree.nodes[i - 1] = (struct suffix_node){ node->depth, parent->depth, node->next_leaf, node->leaf_count };
    }
    for (u32 i = 0; i < length; i++)
        tree.leaves[subtrees[leaf_parents[i]].next_leaf++] = i;
    return tree;
}

struct suffix_tree build_suffix_tree(const u32 *text, u32 length, u32 alphabet_size)
{
    assert(length < LEAF && (length == 0 || text[length - 1] == UNIQUE_SYMBOL));
    for (u32 i = 0; i < length; i++)
        assert(text[i] < alphabet_size || text[i] == UNIQUE_SYMBOL);

    u64 overflow_slots = (u64)length * 5 / 8 + 16; /* Enough for machine code, and growing is slow. */
    struct builder b = {
        .text = text,
        .nodes =
            allocate_lines((size_t)length + 1, sizeof *b.nodes), /* The worst case; untouched pages cost nothing. */
        .node_count = 1,
        .leaf_parents = allocate(length, sizeof *b.leaf_parents),
        .root_children = allocate(alphabet_size, sizeof *b.root_children),
        .overflow = allocate(overflow_slots, sizeof *b.overflow),
        .overflow_slots = overflow_slots,
    };
    b.nodes[ROOT] = (struct node){};
    insert_suffixes(&b, length);
    free(b.root_children);
    free(b.overflow);

    struct subtree *subtrees = sort_subtrees(&b, length);
    free(b.nodes);

    struct suffix_tree tree = number_leaves(subtrees, b.node_count, b.leaf_parents, length);
    free(subtrees);
    free(b.leaf_parents);
    return tree;
}

void free_suffix_tree(struct suffix_tree *tree)
{
    free(tree->nodes);
    free(tree->leaves);
    *tree = (struct suffix_tree){};
}

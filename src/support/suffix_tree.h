/* The repeats of a string of integers, as the internal nodes of its suffix tree.

   There are two calls: build_suffix_tree, then free_suffix_tree. In between, the result is plain data that refers to
   nothing else, the text included, and any number of threads may read it.

   A node stands for a string of `depth` symbols that occurs at least twice and is not always followed by the same
   symbol. Every such string has exactly one node, whose leaves are all its occurrences, overlapping ones too. Its
   prefixes longer than `parent_depth` occur at exactly the same places, so the nodes cover every repeat.

   Nodes come in order of increasing depth. The leaves of a node are in no useful order, and include those of the nodes
   below it: to sort them, copy them first. The result depends on nothing but the arguments.

   Building takes expected time linear in `length` + `alphabet_size`, and constant stack. It needs 4 bytes for each
   symbol of the text and of the alphabet, 32 for each node, and at most 48 for each edge that is not among the first
   two of its node. The result keeps 4 bytes a symbol and 16 a node. There are fewer nodes than symbols. */
#pragma once

#include "support/base.h"

/* Equal to nothing, itself included, so no repeat contains it. */
constexpr u32 UNIQUE_SYMBOL = UINT32_MAX;

/* An internal node other than the root. */
struct suffix_node {
    u32 depth;        /* Length of the repeat. */
    u32 parent_depth; /* Length of its longest prefix that occurs more often; 0 if there is none. */
    u32 first_leaf;   /* The repeat starts at leaves[first_leaf] to leaves[first_leaf + leaf_count - 1]. */
    u32 leaf_count;   /* At least 2. */
};

struct suffix_tree {
    struct suffix_node *nodes;
    u32 node_count;
    u32 *leaves; /* Each position in the text, once. */
};

/* The text has fewer than 2^31 symbols and, unless it is empty, ends with UNIQUE_SYMBOL. Each symbol is that or is
   below `alphabet_size`. */
struct suffix_tree build_suffix_tree(const u32 *text, u32 length, u32 alphabet_size);

void free_suffix_tree(struct suffix_tree *tree);

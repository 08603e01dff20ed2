/* Finds which nodes of a graph cannot be told apart, in O(m log n) time for m edges, by Hopcroft's refinement. */
#pragma once

#include "support/vec.h"

/* No two edges from one node have the same label. Labels are small numbers. */
struct labelled_edge {
    u32 from, label, to;
};

typedef vec(struct labelled_edge) labelled_edges;

/* `classes` gives each node a small number. Splits them, as little as possible, until the nodes of one class have edges
 * with the same labels into the same classes. The new numbers are below `node_count`. */
void refine_classes(u32 *classes, u32 node_count, const labelled_edges *edges);

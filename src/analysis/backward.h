/* Solves a backward problem over all the blocks of the program, where a block's value depends on those of its
 * successors and of the blocks that it calls. */
#pragma once

#include "analysis/graph.h"

struct backward_problem {
    bool (*update)(void *context, const struct block *block); /* Returns whether the block's value changed. */
    void *context;
    const void *values; /* By block. The solver only has them fetched early. */
    size_t value_size;
};

/* Calls `update` for each block, mostly after those that it depends on, and again whenever one of those changes. */
void solve_backward(const struct program *prog, struct backward_problem problem);

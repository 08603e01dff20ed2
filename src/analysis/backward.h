/* Solves a backward problem over all the blocks of the program, where a block's value depends on those of its
 * successors and of the blocks that it calls. */
#pragma once

#include "analysis/graph.h"

/* Calls `update` for each block, mostly after those that it depends on, and again whenever one of those changes.
 * It returns whether the block's value changed. */
void solve_backward(const struct program *prog, bool (*update)(void *context, const struct block *block),
                    void *context);

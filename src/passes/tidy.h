/* Clearing away what changes leave behind. */
#pragma once

#include "passes/pass.h"

/* Joins each block to the one before, if that is the only way into it. */
void join_blocks(struct program *prog);

/* Removes every block that is not in the bitset, and each function that is left with none. */
void remove_blocks(struct program *prog, const u64 *kept);

/* Removes those blocks of the bitset that are no longer reached. Other dead code is left to `prune`. */
void remove_if_unused(struct program *prog, const u64 *suspects);

/* Like remove_blocks(), as one change, for the result of find_reachable(). Each block that goes is counted under
 * `kind`. */
void remove_unreachable(struct pass_run *run, const u64 *reachable, const char *kind);

/* branches.c. The second is for a pass to clear up after itself, and counts no changes. */
void shorten_branches(struct pass_run *run);
void tidy_branches(struct program *prog);

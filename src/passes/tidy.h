#pragma once

#include "passes/pass.h"

/* Joins each block to the one before, if that is the only way into it. */
void join_blocks(struct program *prog);

/* Removes every block that is not in the bitset, and each function that is left with none. */
void remove_blocks(struct program *prog, const u64 *kept);

/* The same as one change, for the result of find_reachable(). Each block that goes is counted under `kind`. */
void remove_unreachable(struct pass_run *run, const u64 *reachable, const char *kind);

/* branches.c. The second is for a pass to clear up after itself, and counts no changes. */
void shorten_branches(struct pass_run *run);
void tidy_branches(struct program *prog);

/* How compilers align a CPU's loops. The first two are powers of two. */
struct loop_habits {
    u8 least, usual;
    u8 after_call; /* Bytes of nop that follow a call for another reason. */
};

/* loop_alignment.c, for a back end to call while the padding is still there. */
void keep_loops_aligned(const struct program *prog, struct function *function, const struct loop_habits *habits);

/* nearby/: for a CPU with one length of jump, and then for one with two. */
void order_for_fewer_jumps(struct pass_run *run);
void order_for_short_jumps(struct pass_run *run);
void borrow_nearby_endings(struct pass_run *run);

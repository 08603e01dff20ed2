/* The parts of `relax`, and what it offers to back ends. */
#pragma once

#include "passes/pass.h"

/* How compilers align a CPU's loops. The first two are powers of two. */
struct loop_habits {
    u8 least, usual;
    u8 after_call; /* Bytes of nop that follow a call for another reason. */
};

/* loop_alignment.c, for a back end to call while the padding is still there. */
void keep_loops_aligned(const struct program *prog, struct function *function, const struct loop_habits *habits);

/* order.c: for a CPU with one length of jump, and then for one with two. */
void order_for_fewer_jumps(struct pass_run *run);
void order_for_short_jumps(struct pass_run *run);

/* endings.c */
void borrow_nearby_endings(struct pass_run *run);

/* order.c: whether another order of its blocks may gain, and a bitset of the functions whose blocks must keep theirs.
 */
bool may_lose_jump(const struct program *prog, const struct function *function);
u64 *find_subdivided(const struct program *prog);

/* falls.c */
void turn_branches(struct pass_run *run);

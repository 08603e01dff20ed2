/* The first stage of `sink`: walks two blocks backwards in lockstep, to find how much of its end one can take from the
 * other. */
#pragma once

#include "analysis/effects.h"

/* The first `count` instructions of a block: all but the jump, if it ends in one to the join. */
struct end {
    struct block *block;
    u32 count;
    u32 key; /* Ends with different keys have nothing to share. */
};

/* At some point of the leader's end: the registers that it goes on to read, and for those in `differing`, where the
 * follower has the same value. */
struct needs {
    regset live, differing;
    u8 source[MAX_REGS];
};

/* The follower can drop `rows` instructions, make the moves that `needs` asks for, and go on in the leader. */
struct cut {
    u32 rows;
    i64 saving;
    regset renamed;
    struct needs needs;
};

struct scanner {
    struct program *prog;
    const struct liveness *liveness; /* If null, a call or an exception may read and write any register. */
    bool renames;                    /* If not, instructions must be equal. */
    bool takes_calls;
    u32_vec shapes; /* By form. */
};

/* Takes in the last instructions, as many as fill more than `bytes`. Returns 0 if they cannot be shared. */
u32 end_key(struct scanner *scanner, const struct end *end, unsigned bytes);

/* Leaves out of `live` what the block overwrites at once. */
regset narrow_live(const struct scanner *scanner, const struct block *block, regset live);

/* The cut that saves most, when `live` is read after both ends. */
struct cut scan_ends(struct scanner *scanner, const struct end *leader, const struct end *follower, regset live);

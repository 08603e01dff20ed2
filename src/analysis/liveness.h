/* Which registers hold a value that something may yet read, across the whole program.
 *
 * No calling convention is assumed between functions that we can see: a call reads what its callee really reads, and a
 * return keeps alive what any caller reads afterwards. So a dead register may be overwritten even if the function
 * never wrote it before. Unknown code reads nearly everything. The unwinder's reads count too.
 *
 * The result describes the blocks that existed when it was computed. It stays safe to use while changes make no
 * register live at the start or end of a block where it was dead. */
#pragma once

#include "ir/ir.h"

/* What a stretch of code does to liveness: before it, `reads` are live, and those of `keeps` that are live after. */
struct transfer {
    regset reads, keeps;
};

struct liveness *compute_liveness(const struct program *prog);

/* Leaves out the reads of an instruction that does nothing but compute dead registers. */
struct liveness *compute_strong_liveness(const struct program *prog);

/* Counts only the instructions that name a register, and takes unknown code to read none. This is sound only for a
 * value that no function would pass to another, or return. */
struct liveness *compute_named_uses(const struct program *prog);
void free_liveness(struct liveness *liveness);

/* From now on everything is live at the start of the block, as at that of a new one. */
void forget_block(struct liveness *liveness, const struct block *block);

/* Has what it takes to step through the block brought into the cache. */
void prefetch_liveness(const struct liveness *liveness, const struct block *block);

regset live_in(const struct liveness *liveness, const struct block *block);

/* After the last instruction, whichever way it goes. */
regset live_out(const struct liveness *liveness, const struct block *block);

/* Steps backwards over one instruction, with its callee, its landing pad and its unwind row. */
regset live_before(const struct liveness *liveness, const struct insn *insn, regset after);

/* Every register that the instruction may change, with all that it calls. An unknown callee may change any that
 * the ABI does not preserve. */
regset may_write(const struct liveness *liveness, const struct insn *insn);

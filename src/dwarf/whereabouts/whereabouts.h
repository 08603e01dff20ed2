/* For each instruction of the output: which register holds the value that a register of the input held at its origin?
 *
 * Passes rename, delete and move definitions, and do not say so. We find out by comparing. Both versions of a function
 * are reduced to what they do to registers (effects.c), and each value is named by the origin of the definition that
 * made it (holdings.c). A register of the output stands for one of the input where the names agree. So a pass that
 * keeps origins keeps variables, and one that loses them makes variables optimized out, never wrong. */
#pragma once

#include "ir/ir.h"

/* A register of our own. It is where it was, or else the function has no frame here, and had one in the input. */
enum { FRAME_REG = MAX_REGS };

/* Call it before any pass has run. The second frees what the first returns. */
struct sketches *sketch_input(const struct program *prog);
struct whereabouts *find_whereabouts(const struct program *prog, struct sketches *input);
void free_whereabouts(struct whereabouts *found);

/* NO_REG if the value is nowhere. Lowers `until` to the first address with another answer. */
unsigned where_is(const struct whereabouts *found, unsigned reg, u64 address, u64 *until);

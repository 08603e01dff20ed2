/* Forms that do the same with other registers. Each function returns 0 if there is no such form. */
#pragma once

#include "semantics.h"

/* Register r becomes to[r]. */
struct renaming {
    u8 to[MAX_REGS];
};

struct renaming no_renaming();

/* A register that the form both reads and writes in one operand must have the same new name in both. */
u32 rename_apart(struct program *prog, u32 form, const struct renaming *reads, const struct renaming *writes);

static inline u32 rename_registers(struct program *prog, u32 form, const struct renaming *renaming)
{
    return rename_apart(prog, form, renaming, renaming);
}

/* Gives each operand, in the order of the `operands` hook, the register in `regs`. */
u32 rename_operands(struct program *prog, u32 form, const u8 *regs);

/* Changes only what the form reads from `from`, or only what it writes there. */
u32 rename_read(struct program *prog, u32 form, unsigned from, unsigned to);
u32 rename_written(struct program *prog, u32 form, unsigned from, unsigned to);

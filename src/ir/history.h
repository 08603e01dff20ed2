/* What an instruction stands for when it has replaced several. Kept only for the address map. */
#pragma once

#include "ir/ir.h"

struct replaced {
    u32 start;       /* The origin of the one that ran first. */
    u32 first, last; /* The lowest and the highest origin. */
    u32 calls, call; /* How many were calls, and the origin of one. */
    regset writes;   /* Leaves out what the callees do. */
    bool stores;
};

/* Notes that the emitted instructions take the place of these, if they all have one origin. splice() calls it. */
void note_replaced(const struct emitter *replacement, const struct block *block, const struct insn *insns, u32 count);

/* Null if the instructions with this origin stand for just that one. */
const struct replaced *replaced_by(const struct program *prog, u32 origin);

/* What an instruction stands for when it has replaced several. Kept only for the address map and debug information. */
#pragma once

#include "ir/ir.h"

struct replaced {
    u32 start;       /* The origin of the one that ran first. */
    u32 first, last; /* The lowest and the highest origin. */
    u32 calls, call; /* How many were calls, and the origin of one. */
    bool stores;
};

struct past_insn {
    u32 form, origin;
    bool is_lent; /* Other instructions were given its origin, so it may be one of those. */
};

struct past_insns {
    const struct past_insn *at;
    u32 count;
};

struct history {
    struct interner replacers, lenders; /* Origins. */
    vec(struct replaced) replaced;      /* By id in `replacers`, less one. */
    struct interner sites;              /* The origin and the target of calls to shared code. */
    vec(struct past_insns) shared;
    struct interner expansions;  /* The origins of calls that a copy of the callee has replaced, */
    vec(regset) expanded_writes; /* and the registers that it writes. */

    /* Only for debug information. */
    struct sketches *input;                    /* See dwarf/whereabouts. */
    vec(regset) dead_at_start, dead_on_return; /* At any time; by block, and by function. */
};

/* Notes that the emitted instructions take the place of these. splice() calls it. */
void note_replaced(const struct emitter *replacement, const struct block *block, const struct insn *insns, u32 count);

/* Null if the instructions with this origin stand for just that one. */
const struct replaced *replaced_by(const struct program *prog, u32 origin);

/* For a call to shared code, the instructions that it took the place of. Empty for anything else. */
struct past_insns shared_by(const struct program *prog, const struct insn *call);
struct past_insn past_insn(const struct program *prog, const struct insn *insn);

/* Notes that these instructions, which have a call's origin, do what its callee did. A compiler's outlined fragment
 * may set any register for its caller. */
void note_expansion(const struct program *prog, const struct insn *insns, u32 count);
regset written_by_expansion(const struct program *prog, u32 origin);

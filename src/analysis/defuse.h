/* A function's loops in def-use form: each read of a register is tied to the one definition that reaches it, and each
 * definition lists its uses.
 *
 * It covers the general and condition registers and the stack pointer. Use one for many functions, and it keeps its
 * memory. */
#pragma once

#include "analysis/liveness.h"
#include "analysis/reaching.h"

struct definition {
    const struct insn *insn; /* Null for a merge, and for what comes from a callee or from outside the loops. */
    u32 last_use;
    u8 reg;
    bool is_exposed; /* It may be read other than by its uses: by a merge, a callee, a caller or the unwinder. */
};

struct use {
    u32 definition, site;
    u32 previous; /* Of the same definition. */
};

/* An instruction. */
struct site {
    struct insn *insn;
    u32 node;
    u32 uses, definitions;
    u8 use_count, definition_count;
};

/* What belongs to one node. */
struct span {
    regset kept; /* Registers whose definition is the same from all predecessors. */
    u32 sites;   /* The first. They are in the order of its instructions. */
};

struct defuse {
    /* Set by the caller. */
    const struct program *prog;
    const struct liveness *liveness;
    const struct flow *flow;

    vec(struct definition) definitions; /* From 1. */
    vec(struct use) uses;               /* From 1. */
    vec(struct site) sites;
    vec(struct span) spans; /* By node. */
    struct reaching reaching;
};

/* Needs find_loops(). */
void build_defuse(struct defuse *form);
void free_defuse(struct defuse *form);

/* One function in def-use form: each read of a register is tied to the one definition that reaches it. Where paths
 * bring different ones, a merge at the start of the block is the definition, as a phi is in SSA form.
 *
 * It covers the general and condition registers and the stack pointer, in the blocks that are reached. Use one for many
 * functions, and it keeps its memory. */
#pragma once

#include "analysis/flow.h"
#include "analysis/liveness.h"

enum definition_kind {
    DEFINED_ELSEWHERE, /* By a callee or the unwinder, or before the function, and not as an argument. */
    DEFINED_BY_INSN,   /* A call defines only its result. */
    DEFINED_BY_MERGE,  /* Of what reaches the end of each predecessor. From ROOT come the arguments. */
};

struct definition {
    u32 site;     /* Of the instruction. */
    u32 replaces; /* The definition that the register held until then, or 0. */
    u32 last_use;
    u8 reg, kind;
    bool is_exposed; /* It may be read other than by its uses: by a merge, a callee, a caller or the unwinder. */
};

struct use {
    u32 definition, site;
    u32 previous; /* Of the same definition. */
};

/* An instruction. The uses of a direct call include those arguments that the callee reads and that have definitions. */
struct site {
    struct insn *insn;
    u32 node;
    u32 uses, definitions;
    u8 use_count, definition_count;
};

/* What belongs to one node. Its sites are in the order of its instructions. */
struct span {
    u32 merges, merge_count, sites;
    regset kept;    /* Registers whose definition is the same from all predecessors. */
    regset defined; /* Those with one at the end, which are listed from `ends` on. */
    u32 ends;
};

struct defuse {
    /* Set by the caller. */
    const struct program *prog;
    const struct liveness *liveness;
    const struct flow *flow;
    const u64 *wild_functions; /* From find_wild_functions(). If null, all are taken to be. */
    bool finds_exposed;
    bool only_loops; /* Leave out the nodes that are in none. They then define nothing. */

    vec(struct definition) definitions; /* From 1. */
    vec(struct use) uses;               /* From 1. */
    vec(struct site) sites;
    vec(struct span) spans; /* By node. */
    u32_vec ends;
};

void build_defuse(struct defuse *form);
void free_defuse(struct defuse *form);

/* These return 0 if there is no such definition. */
u32 definition_at_end(const struct defuse *form, u32 node, unsigned reg);
u32 definition_used(const struct defuse *form, const struct site *site, unsigned reg);

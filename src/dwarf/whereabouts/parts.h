/* What the files of this folder share. */
#pragma once

#include "analysis/graph.h"
#include "analysis/liveness.h"
#include "dwarf/whereabouts/whereabouts.h"

/* sketch.c: a function's instructions and edges, in a list that outlives the passes. */

/* These stand in for a form. */
enum { MARK_EDGE = INT32_MAX - 2, MARK_NODE, MARK_ENTRY };

struct mark {
    u32 form;
    u32 origin; /* For an edge, the node that it leads to; for an entry, its block. */
};

struct sketches {
    vec(struct mark) marks;
    u32_vec starts, ends; /* By function. */
    u32 *nodes;           /* By block. */
    u64 *is_called;       /* By block: another function calls or jumps here. */
    block_vec exits;
};

/* A body that was split off counts as part of the function before it. */
struct block *next_in_whole(const struct block *block);

struct sketches *new_sketches(const struct program *prog);

/* Threads may sketch different functions, each with a copy of `sketches` that has its own `marks` and `exits`. */
void add_sketch(struct sketches *sketches, const struct program *prog, const struct function *function);
void free_sketches(struct sketches *sketches);

/* effects.c */

enum effect_kind {
    EFFECT_DEFINE, /* `to` gets the value that the input's `reg` gets at `origin`. */
    EFFECT_MAY_DEFINE,
    EFFECT_SPOIL, /* `regs` get values that the input does not have. */
    EFFECT_ADD,   /* to = reg + offset, where one of them is the stack pointer. */
    EFFECT_EDGE,  /* Control may pass to `node`. */
    EFFECT_ENTER, /* Control may come from outside, with the input's values in `regs`. */
};

struct effect {
    u8 kind, reg, to;
    union {
        u32 origin, node;
        i32 offset;
    };
    regset regs;
};

/* The point before an instruction. */
struct point {
    u32 origin, node, effect;
    u32 form;
    regset kept; /* In the input: those of its results that the output computes too. */
};

/* One version of a function. */
struct version {
    vec(struct effect) effects;
    u32_vec nodes; /* The first effect of each, and the end of the last. */
    vec(struct point) points;
    vec(struct holdings) starts; /* By node. */
    u64 *is_queued;              /* Likewise, while it is being solved. */
};

struct comparison {
    const struct program *prog;
    const struct sketches *input_sketches;
    struct sketches *output_sketches;
    const struct liveness *liveness;
    struct version input, output;
    vec(regset) live; /* After each instruction of the output. */
};

void find_effects(struct comparison *c, const struct function *function);

/* Null if the function had no such instruction. */
struct point *input_point(const struct comparison *c, u32 origin);

/* holdings.c */

/* Any other name is the origin of the only definition that reaches. */
enum { NAME_STACK = INT32_MAX - 2, NAME_ON_ENTRY, NAME_SEVERAL };

/* Which values of the input's registers can be found, and where. */
struct holdings {
    regset known; /* Registers of the input. */
    regset used;  /* The registers that hold them. */
    u8 where[MAX_REGS], holds[MAX_REGS];
    u32 names[MAX_REGS];
    i32 stack_offset, frame_offset; /* Of those two pointers, from the values that they are named by. */
    bool is_reached;
};

/* At least the registers whose place or name differs. Most do not, and eight are compared at once. */
regset may_differ(const struct holdings *a, const struct holdings *b);

void solve_holdings(const struct arch *arch, struct version *version);

/* Walks from point to point, and is quickest in order. */
struct cursor {
    const struct arch *arch;
    const struct version *version;
    u32 node, effect;
    bool is_placed;
    struct holdings now;
};

void move_cursor(struct cursor *cursor, u32 node, u32 effect);

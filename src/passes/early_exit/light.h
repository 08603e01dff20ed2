/* The search for a function's light path: a chain of tests, each way of which goes on to the next test, to an exit, or
 * to the one block where the heavy path begins. */
#pragma once

#include "passes/early_exit/machine.h"

enum { MAX_TESTS = 5, MAX_LINE = 4, MAX_EXIT = 6 };

/* Blocks that run one after another, up to a conditional branch, or out of the function. */
struct line {
    struct block *blocks[MAX_LINE];
    u32 count; /* 0 if they end otherwise. */
};

struct way {
    enum { WAY_ON, WAY_EXIT, WAY_HEAVY } kind;
    struct block *block;
    struct line line;
    struct insn exit[MAX_EXIT];
    u32 exit_count;
};

struct test {
    u32 end; /* Of its instructions in the path's `light`, which leaves out the branch. */
    struct insn branch;
    struct way ways[2]; /* Taken, and not. */
};

struct light_path {
    struct line first;
    struct test tests[MAX_TESTS];
    u32 test_count, exit_count;
    struct code light;
    regset renamed;

    struct block *heavy;
    struct code prologue; /* Builds the frame, and puts values where `heavy` expects them. */
    u32 frame_count;      /* How much of that is the first. */
    i32 added_steps;      /* On the heavy path. */
};

struct attempt {
    struct light_path path;
    struct machine machine;
    struct line next;
};

struct finder {
    struct program *prog;
    const struct liveness *liveness;
    vec(struct attempt) attempts;
    vec(struct light_path) found;
};

/* Lists in `found` every path that begins at instruction `index` of `start`. */
void find_light_paths(struct finder *finder, struct block *start, u32 index);

/* The code as one array of steps, in which all ways of getting from one instruction to the next look alike. */
#pragma once

#include "check/check.h"

enum step_kind {
    STEP_STOP,   /* Control does not come here. */
    STEP_GOTO,   /* A jump, or the end of a block. */
    STEP_SHIFT,  /* An instruction like those that an outliner adds to keep the return address. */
    STEP_BRANCH, /* A conditional jump. Of it and its opposite, we always record the same one. */
    STEP_CALL,
    STEP_RETURN,
    STEP_LAST, /* Any other instruction after which control does not go on. */
    STEP_PLAIN,
};

struct step {
    u32 kind : 3; /* enum step_kind */
    u32 is_inverted : 1;
    u32 form : 28;
    target to;
};

struct snapshot {
    struct program *prog;
    enum sharing sharing;
    vec(struct step) steps; /* The first is a stop. */
    u32 *starts;            /* By block: an index in `steps`. */
    u32 block_count;
    vec(struct step) by_form;
};

void free_snapshot(struct snapshot *snapshot);

/* How much lower the instruction leaves the stack pointer. */
i32 stack_growth(const struct program *prog, u32 form);

/* A guess at the paths that one call of a function takes. A zeroed `struct chances` is empty; use one for many. */
#pragma once

#include "analysis/flow.h"

struct chance {
    float value;    /* That the block runs in one trip of each loop around it. */
    float odds;     /* That a branch comes here, against 1 for an ordinary block. */
    bool is_doomed; /* Every path from it ends in a call that does not return. */
};

struct chances {
    vec(struct chance) nodes;
    vec(float) exit_odds; /* By loop: the sum over its exits. */
};

/* The flow must have its loops. A node that the function's first block does not lead to has no chance. */
void guess_chances(struct chances *chances, const struct flow *flow);
void free_chances(struct chances *chances);

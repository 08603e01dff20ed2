/* With -mharden-sls, a barrier follows each return and indirect jump, so that no CPU speculates straight past it. */
#pragma once

#include "ir/ir.h"

struct barrier {
    u32 forms[2], count;
};

struct barriers {
    struct barrier after_return, after_jump;
};

/* Nothing leads to a barrier, so passes would part it from its branch. They work without, and afterwards every branch
 * of a kind that had one anywhere gets one, new branches too. */
struct barriers take_barriers(struct program *prog);
void put_barriers(struct program *prog, const struct barriers *barriers);

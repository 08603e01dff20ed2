/* Which code may count on a stack that is more aligned than the ABI says. A frame of ours keeps only the ABI's. */
#pragma once

#include "ir/ir.h"

/* Sets `may_need_alignment`, while each function still makes its own frame and its own calls. */
void find_alignment_needs(struct program *prog);

/* Whether a frame of ours around the call may do harm. `callee` is null if it is not known. */
bool may_misalign(const struct function *caller, const struct block *callee);

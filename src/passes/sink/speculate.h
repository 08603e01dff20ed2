#pragma once

#include "passes/pass.h"

/* It needs `run->liveness`, and leaves the jumps that it has made needless to shorten_branches(). */
void speculate(struct pass_run *run);

#pragma once

#include "ir/ir.h"

/* How often each block ran, by id. */
typedef vec(double) runs_vec;

/* The blocks must be as they were lifted. Gives up on a file that is no profile of this program. */
runs_vec read_profile(struct program *prog, const char *path);

/* Replaces the estimated heat with what was measured. `scale` is 1 for the usual trade of size against speed. */
void set_measured_heat(struct program *prog, runs_vec *runs, float scale);

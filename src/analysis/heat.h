#pragma once

#include "ir/ir.h"

/* Sets each block's heat from the shape of the program. `scale` is 1 for the usual trade of size against speed. */
void estimate_heat(struct program *prog, float scale);

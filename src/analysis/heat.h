#pragma once

#include "ir/ir.h"

/* Sets each block's heat from the shape of the program. */
void estimate_heat(struct program *prog);

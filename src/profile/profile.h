#pragma once

#include "ir/ir.h"

/* Replaces the estimated heat of the lifted blocks with what the file measured. Gives up on a file that is no profile
 * of this program. */
void apply_profile(struct program *prog, const char *path, float scale);

#pragma once

#include "ir/ir.h"

/* Turns the input's code into functions, and every address that it holds into a target. A function that is not
 * provably understood, or whose name matches a pattern in `keep`, is rigid. Refuses a file that cannot move at all. */
void lift_program(struct program *prog, const string_vec *keep);

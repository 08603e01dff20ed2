#pragma once

#include "ir/ir.h"

/* Corrects the program's `arch`, if its own calls through pointers pass something where the ABI passes nothing. */
void allow_for_conventions(struct program *prog);

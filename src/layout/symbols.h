#pragma once

#include "ir/ir.h"

void label_generated_functions(struct program *prog);

/* Fills the output of .symtab, its strings and .dynsym. The sections must have their final addresses and numbers. */
void write_symbols(struct program *prog);

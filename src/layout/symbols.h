#pragma once

#include "ir/ir.h"

/* Fills the output of .symtab, its strings and .dynsym. The sections must have their final addresses and numbers. */
void write_symbols(struct program *prog);

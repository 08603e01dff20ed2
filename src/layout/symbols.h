#pragma once

#include "ir/ir.h"

/* Names what we made, and lists the shared code. */
void label_shared_code(struct program *prog);

/* Fills the output of .symtab, its strings and .dynsym. The sections must have their final addresses and numbers. */
void write_symbols(struct program *prog);

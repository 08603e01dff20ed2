/* The sections of an object file that name other sections, or symbols, by number. */
#pragma once

#include "ir/ir.h"

/* Call before the sections are numbered. */
void drop_unused_sections(struct elf_file *elf);

/* Call after the symbols are. */
void renumber_groups(struct program *prog);

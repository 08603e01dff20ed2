/* The static relocations of the output: those that an object file needs, and those that --emit-relocs keeps. */
#pragma once

#include "layout/map.h"

/* Call before any pass, to learn which relocations go with which instructions. */
struct relocator *study_relocations(struct program *prog);

/* Call before the sections are numbered. */
void keep_relocation_sections(struct elf_file *elf);

/* Call after the symbols are. Frees the relocator. */
void write_relocations(struct relocator *r, const struct address_map *map);

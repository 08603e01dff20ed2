/* Keeping the debug information true. */
#pragma once

#include "layout/map.h"

/* These refuse a file whose debug information lies in another file, or partly in others. Call them before any work is
 * done. The first matters even when stripping, which is meant to leave the link usable. */
void require_no_debug_link(const struct elf_file *elf);
void require_whole_debug_info(const struct elf_file *elf);

/* Remembers what the code does to registers. Call it before the passes. */
void note_input_code(const struct program *prog);

/* Decides the fate of each SECTION_DEBUG: it is copied, gets new contents, or stays to be dropped. */
void rewrite_debug_info(struct program *prog, const struct address_map *map);

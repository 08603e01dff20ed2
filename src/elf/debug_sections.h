/* Debug sections, which may be compressed: with zlib or zstd in the standard way, or with zlib in GNU's, under a
 * name that begins ".zdebug". */
#pragma once

#include "elf/file.h"

/* Takes a name that begins ".debug". Returns null if there is none outside a group. */
struct section *debug_section(const struct elf_file *elf, const char *name);

/* Empty if `section` is null. Every call gives the same bytes, and libdw reads those too. */
struct reader unpacked_contents(const struct elf_file *elf, const struct section *section);

/* Keeps the section, with new contents that are compressed as its old ones were. The words get their values. */
void set_debug_contents(const struct elf_file *elf, struct section *section, struct buffer contents, word_vec words);

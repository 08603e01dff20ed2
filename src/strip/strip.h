/* What strip does, for any ELF file or archive, whatever its CPU. */
#pragma once

#include "support/vec.h"

enum strip_level { STRIP_NOTHING, STRIP_DEBUG, STRIP_UNNEEDED };

struct stripping {
    enum strip_level level;
    bool discards_locals, discards_labels, keeps_file_symbols;
    string_vec removed_sections, kept_sections; /* Shell patterns. */
    string_vec removed_symbols, kept_symbols;   /* Patterns only if `has_wildcards`. */
    bool has_wildcards;
};

bool is_named_for_removal(const struct stripping *wanted, const char *section);

/* Returns a memory file, or `descriptor` itself if there is nothing to remove. */
int strip_file(int descriptor, const struct stripping *wanted);

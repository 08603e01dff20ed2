/* What the parts of the back end that serve the lifter share. */
#pragma once

#include "lift/lifter.h"
#include "ppc64/words.h"

/* 0 outside the code. */
static inline u32 word_at_address(const struct elf_file *elf, u64 address)
{
    const struct section *section = section_at(elf, address);
    bool is_code = section && section->role == SECTION_CODE && address + 4 <= input_end(section);
    return is_code ? word_in(section->bytes + (address - section->in.sh_addr)) : 0;
}

/* glink.c */

void list_glink(struct lifter *l);
void read_glink(struct lifter *l, const struct section *section);

/* descriptors.c */

/* Also moves each function symbol's place to the code. */
void find_descriptors(struct program *prog);
u64 toc_in_descriptor(const struct program *prog, target descriptor);
void read_descriptors(struct lifter *l);

/* Filling in the words of an object file's data as a linker would, with the addresses that we made up. */
#pragma once

#include "arch.h"
#include "elf/unlinked.h"

/* Whether the relocation is for a word that will hold one certain place of this file. */
bool is_settled_word(const struct elf_file *elf, const Elf64_Rela *rela, struct reloc_use use);

/* `contents` are the section's, unpacked. Does nothing unless the relocation is for a word. */
void fill_word(struct program *prog, const struct section *section, struct reader contents, const Elf64_Rela *rela,
               struct reloc_use use);

/* Does so for every section but those of code. */
void fill_data(struct program *prog);

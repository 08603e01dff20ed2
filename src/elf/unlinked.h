/* An object file has no addresses, so we make some up, and then most of pleat can treat it as linked.
 *
 * Its sections lie apart, since a linker may discard any or put it anywhere. Whatever only the linker can resolve gets
 * a slot in one more section, and is known by the slot's address. So a call to a symbol that may be replaced is a call
 * to unknown code, even if this file defines the symbol. */
#pragma once

#include "elf/file.h"

enum { SLOT_SIZE = 8 };

/* Tells apart the ways of reaching one symbol. The last is for any other relocation, whose type is added to it. */
enum { WAY_OF_WORD, WAY_DIRECT, WAY_THROUGH_GOT, WAY_OF_TYPE };

/* What a slot stands for. */
struct external {
    i64 addend;
    u32 symbol;
    u32 way;
};

/* Gives addresses to the sections, the symbols and the relocations. */
void make_up_addresses(struct elf_file *elf);

/* Where the section goes, if the one before it ends at `end`. */
u64 address_apart(const struct section *section, u64 end);

/* Why the file is best left as it is, or null. */
const char *why_object_stays(const struct elf_file *elf);

struct place_of_slot {
    u64 offset;
    bool is_new;
};

struct place_of_slot external_slot(struct elf_file *elf, struct external external);
const struct external *external_at(const struct elf_file *elf, u64 offset);

/* Whether the symbol means just one place in this file, however it is linked. */
bool is_settled(const struct elf_file *elf, const Elf64_Sym *symbol);

/* Section 0 if the symbol is in none. */
const struct section *symbol_section(const struct elf_file *elf, const Elf64_Sym *symbol);

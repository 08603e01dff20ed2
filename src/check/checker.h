/* What the files that check the output share. */
#pragma once

#include "check/check.h"

struct checker {
    const struct program *prog;
    struct program written;          /* Only its file, and the unwind tables read from that. */
    u64 *is_placed;                  /* By block. */
    const struct function *function; /* For the message. */

    /* Of an object file: by the index of their section in each file, and in order of address. */
    struct relocations *old_relocations, *new_relocations;
};

[[noreturn]] void fault(const struct checker *c, u64 address, const char *what);

/* What the loader puts at an address, in a segment that has these PF_ flags. */
u8 *loaded_bytes(const struct checker *c, u64 address, u64 size, u32 flags);
u64 loaded_uint(const struct checker *c, u64 address, u64 size);

/* Where a target is meant to be. It must not have been removed. */
u64 intended_address(const struct checker *c, target to, u64 from);

void check_segments(const struct checker *c);
void check_code(struct checker *c);
void check_data(const struct checker *c);
void check_unwinding(struct checker *c);

/* code.c: whether the bytes are the form's, but for its field. */
bool has_form(const struct arch *arch, const struct form *form, struct spot spot);

/* object.c: in place of check_segments(). Checks the sections, the symbols and the relocations, and applies those that
 * the other checks need. */
void link_object(struct checker *c);
void link_word(const struct checker *c, u8 *word, const Elf64_Rela *rela, unsigned field, u64 symbol);

/* relocations.c */
void check_relocations(struct checker *c);

/* For an instruction of the function at hand that has a field. */
bool is_left_to_linker(const struct checker *c, const struct insn *insn);

/* decoder.c: whether Capstone finds in an instruction what we read from its field. True if it cannot tell. */
bool decoder_agrees(const struct program *prog, const struct form *form, const struct spot *spot);

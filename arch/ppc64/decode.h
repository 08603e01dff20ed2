/* What Power instructions do to registers and memory. */
#pragma once

#include "ir/form.h"

/* r0 to r31 are 0 to 31. The floating-point and AltiVec registers are the two halves of the 64 VSX registers. */
enum { PPC_SP = 1, PPC_TOC = 2, PPC_F0 = 32, PPC_V0 = 64, PPC_CR0 = 96, PPC_LR = 104, PPC_CTR, PPC_CARRY };

/* Fills in a form of one word, or of a prefix and its word, from its `bytes`. It arrives zeroed but for bytes, size
 * and field, with base and dest NO_REG. Any other form is described by its first word. */
void ppc64_describe(struct form *form, bool big_endian);

/* The fields of a word, numbered from 0 for T to 3 for C, that name general registers; and the other registers used. */
struct general_fields {
    u8 read, written;
    u8 never_zero; /* Where 0 would not mean r0. */
    regset others;
};

struct general_fields ppc64_general_fields(u32 prefix, u32 word);

/* The low bits of a 16-bit displacement that belong to the opcode. */
unsigned displacement_tag(u32 word);

static inline unsigned opcode_of(u32 word)
{
    return word >> 26;
}

static inline unsigned rt_of(u32 word)
{
    return bits(word, 25, 21);
}

static inline unsigned ra_of(u32 word)
{
    return bits(word, 20, 16);
}

static inline unsigned rb_of(u32 word)
{
    return bits(word, 15, 11);
}

static inline bool is_prefix(u32 word)
{
    return opcode_of(word) == 1;
}

static inline i64 long_displacement(u32 prefix, u32 word)
{
    return sign_extend((u64)bits(prefix, 17, 0) << 16 | bits(word, 15, 0), 34);
}

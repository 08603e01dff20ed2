/* What effects.c must know of the CPU that it runs on. */
#pragma once

#include <ucontext.h>

#ifdef __powerpc64__
#include "ppc64/values.h"
#include "ppc64/words.h"

struct abi ppc64_abi;

enum { REG_COUNT = PPC_CARRY + 1, FIRST_VECTOR = PPC_F0, FIRST_SPECIAL = PPC_CR0 };

/* A scalar result leaves the rest of its register undefined, and qemu leaves it alone. */
enum { LOW_HALF_MAY_STAY = true };

#define RESUME_ADDRESS(context) (context)->uc_mcontext.gp_regs[32]
#define describe(form) ppc64_describe(form, false)
#define evaluate ppc64_evaluate
#define has_second_word(word) is_prefix(word)

static inline u64 bits_of(unsigned reg)
{
    return reg == PPC_CARRY ? 1 << 29 : reg >= PPC_CR0 && reg < PPC_LR ? 15 : UINT64_MAX;
}

static inline u64 as_known(unsigned reg, u64 value)
{
    return bits_of(reg) == 15 ? value & ~1 : value;
}

/* mfspr, darn, and the moves to and from the status registers, whose results change by themselves. */
static inline bool uses_the_system(u32 word)
{
    static const u32 codes[] = { 0x7c0002a6, 0x7c0005e6, 0xfc00048e, 0xfc00058e, 0xfc00010c,
                                 0xfc00004c, 0xfc00008c, 0xfc000080, 0x10000604, 0x10000644 };
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if ((word & 0xfc0007fe) == codes[i])
            return (word & 0xfc1effff) != 0x7c0802a6;
    return false;
}

#else
#include "aarch64/decode.h"
#include "aarch64/values.h"

enum { REG_COUNT = A64_FLAGS + 1, FIRST_VECTOR = A64_V0, FIRST_SPECIAL = A64_FLAGS, LOW_HALF_MAY_STAY = false };

#ifdef __aarch64__
#define RESUME_ADDRESS(context) (context)->uc_mcontext.pc
#else /* For the linters. */
#define RESUME_ADDRESS(context) (context)->uc_flags
#endif
#define describe(form) aarch64_describe(form)
#define evaluate aarch64_evaluate
#define has_second_word(word) false

static inline u64 bits_of(unsigned reg)
{
    return reg == A64_FLAGS ? 0xf0000000 : UINT64_MAX;
}

static inline u64 as_known(unsigned reg, u64 value)
{
    return reg == A64_FLAGS ? value >> 28 : value;
}

/* mrs, msr and sys. */
static inline bool uses_the_system(u32 word)
{
    return (word & 0xffc00000) == 0xd5000000 && bits(word, 20, 19);
}
#endif

static inline bool is_vector(unsigned reg)
{
    return reg >= FIRST_VECTOR && reg < FIRST_SPECIAL;
}

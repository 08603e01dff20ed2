/* Sets of up to 128 registers, numbered by the back end. The operators |, & and ~ work on them. */
#pragma once

#include "support/base.h"

typedef u64 regset [[gnu::vector_size(16), gnu::aligned(8)]];

enum { MAX_REGS = 128, NO_REG = 0xff };

#define NO_REGS ((regset){ 0, 0 })
#define ALL_REGS ((regset){ UINT64_MAX, UINT64_MAX })

/* NO_REG gives the empty set. */
static inline regset reg_bit(unsigned reg)
{
    u64 bit = (u64)1 << reg % 64;
    return (regset){ reg / 64 == 0 ? bit : 0, reg / 64 == 1 ? bit : 0 };
}

static inline bool any_reg(regset set)
{
    return (set[0] | set[1]) != 0;
}

static inline bool has_reg(regset set, unsigned reg)
{
    return reg < MAX_REGS && (set[reg / 64] >> reg % 64 & 1);
}

static inline bool same_regs(regset a, regset b)
{
    return !any_reg(a ^ b);
}

static inline unsigned first_reg(regset set)
{
    return set[0] ? __builtin_ctzll(set[0]) : set[1] ? 64 + __builtin_ctzll(set[1]) : NO_REG;
}

/* The first register of the set after `reg`. */
static inline unsigned next_reg(regset set, unsigned reg)
{
    u64 above = -(u64)2 << reg % 64;
    return first_reg(set & (reg < 64 ? (regset){ above, UINT64_MAX } : (regset){ 0, above }));
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define for_each_reg(name, set) for (unsigned name = first_reg(set); name != NO_REG; name = next_reg(set, name))

static inline unsigned count_regs(regset set)
{
    return __builtin_popcountll(set[0]) + __builtin_popcountll(set[1]);
}

/* How many of the set come before `reg`. */
static inline unsigned regs_below(regset set, unsigned reg)
{
    u64 below = ((u64)1 << reg % 64) - 1;
    return count_regs(set & (reg < 64 ? (regset){ below, 0 } : (regset){ UINT64_MAX, below }));
}

/* Sets of small numbers. Release one with free(). */
#pragma once

#include "support/memory.h"

static inline u64 *new_bitset(size_t size)
{
    return allocate(size / 64 + 1, sizeof(u64));
}

static inline bool test_bit(const u64 *set, size_t i)
{
    return set[i / 64] >> i % 64 & 1;
}

static inline void set_bit(u64 *set, size_t i)
{
    set[i / 64] |= (u64)1 << i % 64;
}

static inline void clear_bit(u64 *set, size_t i)
{
    set[i / 64] &= ~((u64)1 << i % 64);
}

/* Sets the bit, and tells whether it was clear. */
static inline bool claim_bit(u64 *set, size_t i)
{
    bool was_clear = !test_bit(set, i);
    set_bit(set, i);
    return was_clear;
}

/* The same for a set that other threads add to meanwhile. */
static inline bool test_shared_bit(const u64 *set, size_t i)
{
    return __atomic_load_n(&set[i / 64], __ATOMIC_RELAXED) >> i % 64 & 1;
}

static inline bool claim_shared_bit(u64 *set, size_t i)
{
    u64 bit = (u64)1 << i % 64;
    return !test_shared_bit(set, i) && !(__atomic_fetch_or(&set[i / 64], bit, __ATOMIC_RELAXED) & bit);
}

static inline void set_shared_bit(u64 *set, size_t i)
{
    claim_shared_bit(set, i);
}

/* The first member from `i` on, or `size` if there is none. */
static inline size_t next_bit(const u64 *set, size_t i, size_t size)
{
    for (; i < size; i = (i | 63) + 1)
        if (set[i / 64] >> i % 64)
            return MIN(i + __builtin_ctzll(set[i / 64] >> i % 64), size);
    return size;
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define for_each_bit(name, set, size) \
    for (size_t name = next_bit(set, 0, size); name < (size); name = next_bit(set, name + 1, size))

/* Integer types and arithmetic that every file uses. */
#pragma once

#include <assert.h>
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t i32;
typedef int64_t i64;

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* The -1, 0 or 1 that qsort wants. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* 2^64 over the golden ratio. Multiplying by it spreads the bits of a hash. */
constexpr u64 HASH_FACTOR = 0x9e3779b97f4a7c15;

/* A binary search: how many indices from 0 on satisfy `condition`, which must be false from its first failure on. */
#define count_while(index, count, condition)        \
    ({                                              \
        size_t passed_ = 0, failed_ = (count);      \
        while (passed_ < failed_) {                 \
            size_t index = (passed_ + failed_) / 2; \
            if (condition)                          \
                passed_ = index + 1;                \
            else                                    \
                failed_ = index;                    \
        }                                           \
        passed_;                                    \
    })

static inline u64 align_up(u64 value, u64 power_of_two)
{
    return (value + power_of_two - 1) & -power_of_two;
}

/* The first value from `value` on that equals `model` modulo `power_of_two`. */
static inline u64 align_like(u64 value, u64 model, u64 power_of_two)
{
    return value + ((model - value) & (power_of_two - 1));
}

/* Bits high..low of a word, both included, with bit 0 the least significant. */
static inline u32 bits(u32 word, int high, int low)
{
    return (word >> low) & (UINT32_MAX >> (31 - high + low));
}

static inline i64 sign_extend(u64 value, int width)
{
    return (i64)(value << (64 - width)) >> (64 - width);
}

static inline bool fits_signed(i64 value, int width)
{
    return sign_extend(value, width) == value;
}

static inline bool fits_unsigned(u64 value, int width)
{
    return width == 64 || value >> width == 0;
}

static inline u64 load_uint(const u8 *from, size_t size, bool big_endian)
{
    u64 value = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < size; i++)
        value |= (u64)from[i] << 8 * (big_endian ? size - 1 - i : i);
    return value;
}

static inline void store_uint(u8 *to, size_t size, bool big_endian, u64 value)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < size; i++)
        to[i] = (u8)(value >> 8 * (big_endian ? size - 1 - i : i));
}

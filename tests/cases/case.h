/* What the test programs share. They are built from repeats, so that there is something to outline. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef unsigned long u64;

/* A function that stays as written, and of which its callers assume nothing. */
#ifdef __clang__
#define OPAQUE __attribute__((noinline))
#else
#define OPAQUE __attribute__((noipa))
#endif

#define CHECK(condition)                                        \
    do {                                                        \
        if (!(condition)) {                                     \
            printf("FAIL line %d: %s\n", __LINE__, #condition); \
            exit(1);                                            \
        }                                                       \
    } while (0)

#define REP8(M) M(0) M(1) M(2) M(3) M(4) M(5) M(6) M(7)
/* A macro cannot be used inside its own expansion. */
#define INNER8(M) M(0) M(1) M(2) M(3) M(4) M(5) M(6) M(7)

/* The repeated sequences: on one 32-bit value, and on two of 64 bits. */
#define MIX(x) (x ^= x >> 13, x *= 0x9e3779b1u, x ^= x << 7, x += 0x7f4a7c15u, x ^= x >> 17)
#define MIX2(x, y) (x ^= x >> 13, x += y, y ^= x << 7, y -= x >> 3, x ^= y >> 11, x += y << 5)

/* The value of MIX, by different code. */
__attribute__((unused)) static OPAQUE uint32_t ref(uint32_t v) {
    volatile uint32_t x = v;
    MIX(x);
    return x;
}

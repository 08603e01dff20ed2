/* What a test defines for driver.c to call, and what it may call in turn. */
#pragma once

#include "case.h"

/* p points to 64 words. A test defines f0 to f7, and may define a near miss. */
typedef uint32_t subject(uint32_t x, volatile uint32_t *p);
subject f0, f1, f2, f3, f4, f5, f6, f7, miss;

#define SUBJECT(n) OPAQUE uint32_t f##n(uint32_t x, volatile uint32_t *p)

/* Makes each subject different at this point, and keeps the compiler from moving work on x across it. */
#define DIFFER(n)                       \
    do {                                \
        __asm__ volatile("" : "+r"(x)); \
        x += 2 * (n) + 1;               \
        __asm__ volatile("" : "+r"(x)); \
    } while (0)

/* A repeat in which every other instruction can fault. */
#define LOAD_ONE(i) x = (x ^ p[i]) + p[i + 8];
#define LOADS INNER8(LOAD_ONE)

/* Code for `prune` to remove. A program that would grow is left as it is, and this makes room for a pass that adds. */
#define SPARE_BYTES                                        \
    __attribute__((visibility("hidden"))) SUBJECT(_unused) \
    {                                                      \
        LOADS LOADS LOADS LOADS LOADS LOADS return x;      \
    }

uint32_t callee(uint32_t x);

/* Takes some arguments on the stack, on every target. */
uint32_t many(u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64);

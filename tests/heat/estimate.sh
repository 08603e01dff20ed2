#!/bin/sh
# -Os spares a repeat in loops and in what loops call. It takes the same repeat where that runs once or ends in failure.
. "${0%/*}/../common.sh"

cat >subjects.c <<'END'
#include "case.h"
#define STIR(i) x ^= x >> (i + 3); x += x << (i + 2); x ^= x >> (i + 11);
#define FENCE(n) __asm__ volatile("" : "+r"(x)); x += n; __asm__ volatile("" : "+r"(x));
#define REPEAT(n) FENCE(n + 1) STIR(0) STIR(1) STIR(2) STIR(3) FENCE(n + 1)
#define LOOP(i) for (uint32_t i = trips; i; i--)
volatile uint32_t trips = 3;
OPAQUE uint32_t next(uint32_t x) { return x + trips; }
#define DEFINE(n) \
    OPAQUE uint32_t once##n(uint32_t x) { x = next(x); REPEAT(n) return next(x) + 1; } \
    OPAQUE uint32_t called##n(uint32_t x) { x = next(x); REPEAT(n) return next(x) + 2; } \
    OPAQUE uint32_t looping##n(uint32_t x) { LOOP(i) { REPEAT(n) } return x; } \
    OPAQUE uint32_t nested##n(uint32_t x) { LOOP(i) LOOP(j) LOOP(k) LOOP(l) LOOP(m) { x = called##n(x); REPEAT(n) } return x; } \
    OPAQUE uint32_t failing##n(uint32_t x) { \
        LOOP(i) { x = next(x); if (!x) { x = next(x); REPEAT(n) exit(next(x)); } } \
        return x; }
REP8(DEFINE)
#define USE(n) printf("%x %x %x\n", nested##n(0), once##n(1), looping##n(2)); LOOP(i) printf("%x\n", failing##n(i));
int main(void) { REP8(USE) }
END
cc -fno-reorder-blocks-and-partition subjects.c -o before
loses_repeat() {
    [ "$(disassemble after "$1" | grep -Ec ' [ex]or ')" -lt 8 ]
}

outline before after -Os
loses_repeat once3
loses_repeat failing3
not loses_repeat looping3
not loses_repeat nested3

outline before after --heat=300
loses_repeat once3
not loses_repeat called3

for option in -Oz --heat=0; do
    outline before after "$option"
    loses_repeat nested3
    loses_repeat called3
done

outline before after --heat=100000
loses_repeat once3
not loses_repeat failing3

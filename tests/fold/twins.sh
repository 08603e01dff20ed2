#!/bin/sh
# Equal functions become one, even if they call each other, and each name leads to the one that stays.
. "${0%/*}/../common.sh"

cat >before.c <<'END'
#include "case.h"
#define PAIR(even, odd, last)                                                               \
    static uint32_t odd(uint32_t n, uint32_t x);                                            \
    static OPAQUE uint32_t even(uint32_t n, uint32_t x) { MIX(x); return n ? odd(n - 1, x) ^ n : x; } \
    static OPAQUE uint32_t odd(uint32_t n, uint32_t x) { MIX(x); return n ? even(n - 1, x) + n : last; }
PAIR(even_a, odd_a, 5) PAIR(even_b, odd_b, 5) PAIR(even_miss, odd_miss, 6)
int main(void) {
    for (uint32_t n = 0; n < 9; n++)
        printf("%x %x %x\n", even_a(n, n), even_b(n, n + 1), even_miss(n, n));
}
END
cc before.c -o before
survives before --passes=fold
same_code before.small even_a even_b
same_code before.small odd_a odd_b
not same_code before.small even_a even_miss
not same_code before.small odd_a odd_miss

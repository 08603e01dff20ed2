#!/bin/sh
# A callee finds its stack arguments, whether the repeat holds the call or ends in it, directly or through a pointer.
. "${0%/*}/../common.sh"

build before <<'END'
static __typeof__(many) *volatile pointer = many;
#define ARGUMENTS(i) (x, 1, 2, 3, 4, 5, 6, 7, x + i, p[i], 9)
#define DEFINE(n) SUBJECT(n) { \
    DIFFER(n); x = many ARGUMENTS(1); DIFFER(n); x = pointer ARGUMENTS(2); \
    DIFFER(n); x = many ARGUMENTS(3); x = pointer ARGUMENTS(4); x = many ARGUMENTS(5); x ^= x >> 3; \
    DIFFER(n); return x; }
REP8(DEFINE)
END
survives_both_levels before

build variadic <<'END'
#define PRINT(i) x += printf("%u %d %d %d %d %d %d %d %u %u\n", x, 1, 2, 3, 4, 5, 6, 7, x + i, p[i]);
#define DEFINE(n) SUBJECT(n) { DIFFER(n); PRINT(1) PRINT(2) PRINT(3) DIFFER(n); return x; }
REP8(DEFINE)
END
survives_both_levels variadic

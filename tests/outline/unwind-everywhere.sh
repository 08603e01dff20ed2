#!/bin/sh
# The stack can be unwound from every instruction of every call form, and of epilogues that different frames share.
. "${0%/*}/../common.sh"

cat >subjects.c <<'END'
#include "driver.h"
#define STEP(i) x = callee(x + 100 + i);
#define DEFINE(n) \
    OPAQUE uint32_t f_leaf##n(uint32_t x, volatile uint32_t *p) { \
        DIFFER(n); LOADS; DIFFER(n); MIX(x); MIX(x); DIFFER(n); x ^= x >> 5; x *= 77; x ^= x >> 6; return x; } \
    SUBJECT(n) { \
        volatile uint32_t slots[1 + n / 2 * 8]; \
        slots[0] = f_leaf##n(x, p); DIFFER(n); INNER8(STEP) x += slots[0]; DIFFER(n); MIX(x); x = callee(x); \
        DIFFER(n); LOADS; DIFFER(n); MIX(x); return n & 1 ? x : callee(x); }
REP8(DEFINE)
END
unwinds() {
    disassemble "$1" 'f[0-7]|f_leaf.*|OUTLINED_FUNCTION_.*' >addresses
    run "./$1" <addresses >stops || fail "$1: $(cat stops)"
    [ "$(cat stops)" -gt 500 ]
}

cc subjects.c "$programs/every-instruction.c" -no-pie -o before
unwinds before
for level in -Os -Oz; do
    sparing_stepper shrink before after $level --keep='*plt_call*'
    unwinds after
done

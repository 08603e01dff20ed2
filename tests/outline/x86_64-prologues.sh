#!/bin/sh
# Functions share the start of their frames, and the stack can be unwound from each instruction of that.
. "${0%/*}/../common.sh"

cat >subjects.c <<'END'
#include "driver.h"
static uint32_t (*volatile unknown)(uint32_t) = callee;
#define DEFINE(n) SUBJECT(n) { \
    uint32_t a = unknown(x + n), b = callee(a + p[n]), c = callee(b), d = callee(c); \
    return callee(d) + (a ^ b) * c + d * x + p[1] + n; }
REP8(DEFINE)
END
for family in cc clang; do
    for frame in -fomit-frame-pointer -fno-omit-frame-pointer; do
        $family -Os $frame subjects.c "$programs/every-instruction.c" -no-pie -o before
        sparing_stepper shrink before after -Oz --passes=outline
        [ "$(sites prologue)" -ge 6 ]
        disassemble after 'f[0-7]|OUTLINED_FUNCTION_.*' >addresses
        run ./after <addresses >stops || fail "$(cat stops)"
        [ "$(cat stops)" -gt 80 ]
    done
done

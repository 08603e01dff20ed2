#!/bin/sh
# What a compiler outlined is put back before the passes run. Small functions that only look alike stay as they are.
. "${0%/*}/../common.sh"

case $TARGET in ppc64*) skip "LLVM has no outliner for $TARGET" ;; esac
cat >subjects.c <<'END'
#include "driver.h"
#define DEFINE(n) SUBJECT(n) { \
    uint32_t a = callee(x + n), b = callee(a + 40 + n); \
    a ^= b >> 3; a += b << 5; a ^= x; b -= a >> 7; b ^= a << 9; a = callee(a + b); \
    return callee(a * b + n) + x * (n + 3) + b; }
REP8(DEFINE)
END
clang -Oz -mllvm -enable-machine-outliner=always subjects.c "$programs/driver.c" -o before
has_symbol before OUTLINED_FUNCTION_0
outline before after -Oz
[ "$(sites expanded)" -ge 8 ]

clang -Oz -mno-outline -Wno-option-ignored subjects.c "$programs/driver.c" -o plain
outline plain after -Oz
[ "$(sites expanded)" = 0 ]

#!/bin/sh
# The tiny and large models put constants among the code, or build addresses in four pieces.
. "${0%/*}/../common.sh"

cat >subjects.c <<'END'
#include "driver.h"
static volatile double real = 1.5;
static OPAQUE uint32_t only_by_address(uint32_t x) { return x * 3; }
#define DEFINE(n) SUBJECT(n) { \
    uint32_t (*volatile function)(uint32_t) = only_by_address; \
    MIX(x); real = real * 0.12345678912345 + n + 0.3 + (x & 255); x = function(x + (uint32_t)(real * 1000.0001)); \
    MIX(x); return x + n; }
REP8(DEFINE)
END
for flag in -mcmodel=tiny -mcmodel=large -mpc-relative-literal-loads; do
    build gcc-program $flag -fno-pie -no-pie <subjects.c
    survives_both_levels gcc-program
    build unmarked $flag -fno-pie -no-pie -Wl,-x <subjects.c
    survives unmarked -Oz
done
for flag in -mcmodel=tiny -mcmodel=large; do
    clang $flag -fno-pie -no-pie subjects.c "$programs/driver.c" -o clang-program
    survives_both_levels clang-program
done

#!/bin/sh
# Functions push and copy their arguments through shared routines, from each instruction of which the stack unwinds.
. "${0%/*}/../common.sh"

cat >subjects.c <<'END'
#include "driver.h"
#define DEFINE(n) SUBJECT(n) { volatile uint32_t local[4] = { n }; uint32_t (*volatile call)(uint32_t) = callee; \
    uint32_t a = call(x + n), b = call(a ^ p[n]); return call(a + x) + b + p[1] + local[0]; }
REP8(DEFINE)
END
for build_with in cc clang; do
    for pointer in omit no-omit; do
        $build_with -Os -f$pointer-frame-pointer subjects.c "$programs/every-instruction.c" -no-pie -o stepped
        sparing_stepper shrink stepped stepped.small -Oz --passes=frames
        disassemble stepped.small 'f[0-7]|OUTLINED_FUNCTION_.*' | run ./stepped.small

        $build_with -Os -f$pointer-frame-pointer subjects.c "$programs/driver.c" -o before
        survives before -Oz --passes=frames
        [ "$(detail frames prologues)" -ge 8 ]
        not has_insn before.small f3 ' push| mov %rsi,'
    done
done

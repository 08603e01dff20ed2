#!/bin/sh
# Functions save, copy their arguments and restore through shared routines, whichever compiler laid out their frames.
. "${0%/*}/../common.sh"

cat >subjects.c <<'END'
#define DEFINE(n) SUBJECT(n) { volatile uint32_t local[4] = { n }; \
    uint32_t a = callee(x + n), b = callee(a ^ p[n]); return callee(a + x) + b + p[1] + local[0]; }
REP8(DEFINE)
END
build gcc <subjects.c
clang -Oz -mno-outline -include driver.h subjects.c "$programs/driver.c" -o clang
for program in gcc clang; do
    survives $program -Oz --passes=frames
    [ "$(detail frames prologues)" -ge 8 ]
    [ "$(detail frames epilogues)" -ge 8 ]
    not has_insn "$program.small" f3 ' (stp|ldp) x(19|20)'
    not has_insn "$program.small" f3 ' mov x(19|2[0-8]), x1$'
    has_insn "$program.small" f3 ' stp x29, x30, \[sp, #-[0-9]+\]!'
done

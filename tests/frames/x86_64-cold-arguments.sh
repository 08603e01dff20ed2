#!/bin/sh
# A cold part that starts by pushing a call's arguments looks like a function that saves those registers.
. "${0%/*}/../common.sh"

cat >source <<'END'
#include <setjmp.h>
static jmp_buf back;
static uint32_t said;
__attribute__((cold, noreturn)) OPAQUE void rare(u64 a, u64 b, u64 c, u64 d, u64 e, u64 f, u64 g, u64 h) {
    said = a + g * 77 + h * 3;
    longjmp(back, 1);
}
#define DEFINE(n) OPAQUE u64 g##n(u64 x, u64 y) { \
    if (callee(x + n) & 1) rare(n, 0, 0, 0, 0, 0, n & 1 ? x : y, n & 1 ? y : x); \
    return x * y; } \
    SUBJECT(n) { return setjmp(back) ? said : g##n(x, p[n]); }
REP8(DEFINE)
END
for tables in -fasynchronous-unwind-tables -fno-asynchronous-unwind-tables; do
    build before $tables <source
    has_insn before g0.cold 'push %rbx'
    survives_both_levels before
done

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

# Clang sets no argument that the callee ignores, so the last registers say nothing, and a slot may be left unwritten.
cat >ignored.c <<'END'
#include "driver.h"
#define KNOWN __attribute__((noinline)) uint32_t
#define EIGHT(t) t a, t b, t c, t d, t e, t f, t g, t h
static volatile uint32_t sink;
KNOWN note(uint32_t x) { return sink += x; }
KNOWN reads_last(EIGHT(long), long i, long j, long k) { note(a); return note(b) + k; }
OPAQUE uint32_t takes_nine(EIGHT(long), long i) { return sink += a + h + i; }
KNOWN passes_on(EIGHT(long), long i) { note(a); return takes_nine(note(b), 2, 3, 4, 5, 6, 7, 8, 9); }
#define DEFINE(n) SUBJECT(n) { \
    DIFFER(n); x = note(note(reads_last(note(x), 2, 3, 4, 5, 6, 7, 8, 9, 10, x))); x = note(x * 3); \
    DIFFER(n); x = note(note(passes_on(note(x), 2, 3, 4, 5, 6, 7, 8, 9))); x = note(x * 5); DIFFER(n); return x; }
REP8(DEFINE)
END
for tables in -fasynchronous-unwind-tables -fno-asynchronous-unwind-tables; do
    clang ignored.c "$programs/driver.c" $tables -fno-unwind-tables -o ignored
    survives ignored -Oz
done

# An argument that is pushed through the frame pointer, or is the frame pointer, is no saved register.
[ "$TARGET" = x86_64 ] || exit 0
# shellcheck disable=SC2016 # Assembly.
for argument in '-8(%rbp)' %rbp; do
    {
        echo 'proc last; sub $8, %rsp; .cfi_adjust_cfa_offset 8; test %edi, %edi; jz 1f; mov 24(%rsp), %rax; sub %rsi, %rax'
        echo '1: add $8, %rsp; .cfi_adjust_cfa_offset -8; ret; endproc last'
        for n in 0 1 2 3 4 5 6 7; do
            echo "proc f$n; push %rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16; mov %rsp, %rbp; .cfi_def_cfa_register rbp"
            echo "sub \$16, %rsp; mov %rbp, -8(%rbp); xor %edi, %edi; call last; mov %rbp, %rsi; mov \$$n, %edx; push $argument; push $argument; mov \$$((n + 1)), %edi"
            echo "call last; mix; mix; add \$$n, %eax; leave; .cfi_def_cfa rsp, 8; ret; endproc f$n"
        done
    } | assemble pushed
    survives pushed -Oz --passes=outline --keep=main
done

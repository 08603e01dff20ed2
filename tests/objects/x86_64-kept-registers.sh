#!/bin/sh
# GCC keeps a value in %r11 across a call if it has seen that no code behind the call writes it. To us, a call to a
# global function of the same file leads to unknown code, but that does not make the register free.
. "${0%/*}/../objects.sh"

cat >kept.c <<'END'
#include "driver.h"
#define KNOWN __attribute__((noinline, noclone))
KNOWN uint32_t leaf(uint32_t x) { return x + 1; }
#define HOLD(r) register u64 r __asm__(#r) = x; __asm__ volatile("" : "+r"(r));
#define DEFINE(n) KNOWN uint32_t middle##n(uint32_t x) { HOLD(rbx) HOLD(r12) HOLD(r13) HOLD(r14) HOLD(r15) \
    DIFFER(n); x = leaf(x); if (x & 1) x = leaf(x); return x + n; } \
    SUBJECT(n) { u64 a = p[0], b = p[1], c = p[2], d = p[3], e = p[4], f = p[5], g = p[6], h = p[7], i = p[8]; \
    x = middle##n(x); return (((((((((x ^ a) + b) ^ c) + d) ^ e) + f) ^ g) + h) ^ i); }
REP8(DEFINE)
END
cc -c "$programs/driver.c"
cc -c kept.c -o before.o
has_insn before.o f0 '%r11'
shrink_object before.o after.o -Oz
links_everywhere cc before.o after.o driver.o

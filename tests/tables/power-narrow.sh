#!/bin/sh
# A jump table in a short function has entries of two bytes. One in a long function keeps four.
. "${0%/*}/../common.sh"

cat >before.c <<'END'
#include "case.h"
static volatile uint32_t v = 3;
#define CASE(n) case n: v += n; v ^= x << n; v *= 2 * n + 3; break;
#define DEFINE(name, filler) static OPAQUE uint32_t name(uint32_t x) { \
    switch (x) { REP8(CASE) case 8: __asm__ volatile(".rept " #filler "; addi %0,%0,1; .endr" : "+b"(x)); v += x; } \
    return v; }
DEFINE(near, 1) DEFINE(far, 5000)
int main(void) { for (uint32_t x = 0; x < 10; x++) printf("%x\n", near(x) + 3 * far(x)); }
END
cc before.c -o before
survives before --passes=relax
has_insn before.small near ' lhax '
has_insn before.small far ' lwax '

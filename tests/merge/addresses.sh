#!/bin/sh
# Functions that differ in an address share a body, whether they are called directly or through a pointer.
. "${0%/*}/../common.sh"

cat >before.c <<'END'
#include "case.h"
static OPAQUE uint32_t sum(const char *text, uint32_t x) { while (*text) x = x * 31 + *text++; return x; }
#define DEFINE(n) static OPAQUE uint32_t f##n(uint32_t x) { \
    x = sum("same", x); MIX(x); MIX(x); x = sum("differs " #n, x); MIX(x); return x; }
REP8(DEFINE)
#define POINTER(n) f##n,
#define SHOW(n) printf("%x %x\n", n % 2 ? f##n(n) : 0, table[n](n + 1));
static uint32_t (*volatile table[])(uint32_t) = { REP8(POINTER) };
int main(void) { REP8(SHOW) }
END
cc -Os before.c -o before
survives before -Oz --passes=relax,merge
[ "$(detail merge function)" = 8 ]
[ "$(insn_count before.small f2)" -le 5 ]
[ "$(insn_count before.small f3)" -le 5 ]

#!/bin/sh
# Functions that differ in a constant share a body. One that differs in an operation does not.
. "${0%/*}/../common.sh"

cat >before.c <<'END'
#include "case.h"
#define DEFINE(name, k, op) \
    static __attribute__((noinline, noclone)) uint32_t name(uint32_t x) { \
        uint32_t y = k; __asm__ volatile("" : "+r"(y) :: "memory"); \
        while (x % 5) { x = x op y; MIX(x); } \
        return x; \
    }
#define TWIN(n) DEFINE(f##n, 1001 + 2 * n, *)
REP8(TWIN) DEFINE(miss, 1001, +)
#define SHOW(n) printf("%x\n", f##n(x));
int main(void) { for (volatile uint32_t x = 0; x < 9; x++) { REP8(SHOW) printf("%x\n", miss(x)); } }
END
cc before.c -o before
survives before --passes=relax,merge
[ "$(detail merge function)" = 8 ]
[ "$(insn_count before.small f3)" -le 4 ]
[ "$(insn_count before.small miss)" -gt 10 ]

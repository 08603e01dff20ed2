#!/bin/sh
# -fsanitize=function keeps a signature just before each entry, and callers read it there.
. "${0%/*}/../common.sh"

[ "$TARGET" != ppc64 ] || skip "an ELFv1 function pointer names a descriptor"
cat >checked.c <<'END'
#include "case.h"
#define DEFINE(n) OPAQUE uint32_t target##n(uint32_t x) { MIX(x); MIX(x); return x + n; }
REP8(DEFINE)
#define NAME(n) target##n,
uint32_t (*volatile table[])(uint32_t) = { REP8(NAME) };
int main(void) {
    for (int n = 0; n < 8; n++)
        printf("%x %x %x\n", table[n](n), ((uint32_t *)table[n])[-2], ((uint32_t *)table[n])[-1]);
}
END
clang -fsanitize=function -fsanitize-trap=function checked.c -o before
for level in -Os -Oz; do
    rewrite before after $level
    same_behaviour before after
done

#!/bin/sh
# Clang checks an indirect call by arithmetic over a row of jumps. Right calls still pass, and a wrong one is caught.
. "${0%/*}/../common.sh"

case $TARGET in ppc64*) skip "Clang has no cfi-icall for $TARGET" ;; esac
use_linker lld
cat >checked.c <<'END'
#include "case.h"
#define DEFINE(n) OPAQUE uint32_t target##n(uint32_t x) { MIX(x); MIX(x); return x + n; }
REP8(DEFINE)
OPAQUE uint32_t other_type(void) { return 0; }
#define NAME(n) target##n,
uint32_t (*volatile table[])(uint32_t) = { REP8(NAME) (uint32_t (*)(uint32_t))(void *)other_type };
int main(int argc, char **argv) { for (int n = 0; n < 7 + argc; n++) printf("%x\n", table[n](n)); }
END
clang -B lld -flto -fsanitize=cfi-icall -fno-sanitize-ignorelist -fvisibility=hidden checked.c -o before
survives_both_levels before
not run ./before.small wrong

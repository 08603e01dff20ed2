#!/bin/sh
# Clang's outlined functions follow no calling convention. New bodies take names that those do not have.
. "${0%/*}/../common.sh"

case $TARGET in ppc64*) skip "LLVM has no outliner for $TARGET" ;; esac
clang -Oz -mllvm -enable-machine-outliner=always "$programs/sample.c" -c
cat >more.c <<'END'
#include "case.h"
#define DEFINE(n) uint32_t more##n(uint32_t x) { MIX(x); MIX(x); return ref(x + n) + n; }
REP8(DEFINE)
END
cc sample.o more.c -o before
names() {
    symbols "$1" | grep -o 'OUTLINED_FUNCTION_.*' | sort
}
has_symbol before OUTLINED_FUNCTION_0
survives_both_levels before
[ "$(names before.small | wc -l)" -gt "$(names before | wc -l)" ]
[ -z "$(names before.small | uniq -d)" ]

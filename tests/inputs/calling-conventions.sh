#!/bin/sh
# Clang's other conventions, through a pointer. On x86-64, preserve_none passes its eleventh argument in %r11.
. "${0%/*}/../common.sh"

case $TARGET in
x86_64) conventions='preserve_none preserve_most preserve_all regcall vectorcall ms_abi' ;;
aarch64) conventions='preserve_none preserve_most aarch64_vector_pcs' ;;
*) skip "Clang has no other convention" ;;
esac
cat >conventions.c <<'END'
#include "driver.h"
#define PARAMETERS u64 a, u64 b, u64 c, u64 d, u64 e, u64 f, u64 g, u64 h, u64 i, u64 j, u64 k
typedef __attribute__((CONVENTION)) uint32_t step(PARAMETERS);
static __attribute__((CONVENTION)) uint32_t last(PARAMETERS) { return callee(a + b + c + d + e + f + g + h + i + j) * k; }
static step *volatile next = last;
static __attribute__((CONVENTION)) uint32_t first(PARAMETERS) { return next(a + 1, b, c, d, e, f, g, h, i, j, k); }
static step *volatile start = first;
#define CALL(i) x = start(x, 2, 3, 4, 5, 6, 7, 8, 9, p[i], x + i);
#define DEFINE(n) SUBJECT(n) { DIFFER(n); CALL(1) CALL(2) LOADS DIFFER(n); return x; }
REP8(DEFINE)
END
for convention in $conventions; do
    clang conventions.c "$programs/driver.c" -DCONVENTION="$convention" -o before
    survives_both_levels before
done

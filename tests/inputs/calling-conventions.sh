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

# An argument that comes in a preserved register goes to the stack like any other, though the store looks like a save.
cat >stacked.c <<'END'
#include "driver.h"
#define DEFINE(n) __attribute__((preserve_none)) OPAQUE uint32_t pass##n(u64 a, u64 b, u64 c, uint32_t x) { DIFFER(n); \
    x = putchar(printf("%u %d %d %d %d %d %d %lu %lu %lu\n", x, 1, 2, 3, 4, 5, 6, a, b, c)); MIX(x); DIFFER(n); return x; } \
    SUBJECT(n) { return pass##n(x, x + 1, x + 2, x + 3) + n; }
REP8(DEFINE)
END
clang stacked.c "$programs/driver.c" -o stacked
survives stacked -Oz

# A function hands on such arguments without naming their registers, so no wrapper may keep a value there.
cat >handed.c <<'END'
#include "driver.h"
#define KEEPS_NONE __attribute__((preserve_none, visibility("hidden"))) OPAQUE
static volatile u64 sink;
KEEPS_NONE u64 last(u64 a, u64 b) { return putchar('0' + (a + 3 * b) % 10) + 1; }
#define STORE(value) { u64 k = value; __asm__ volatile("" : "+r"(k) : : "memory"); sink = k; }
#define DEFINE(n) KEEPS_NONE u64 step##n(u64 a, u64 b) { \
    uint32_t x = last(a, b); MIX(x); sink = x; MIX(x); sink = x; STORE(1000 + n) STORE(2000 + n) return x; } \
    SUBJECT(n) { return step##n(x, x + 1) + n; }
REP8(DEFINE)
END
clang handed.c "$programs/driver.c" -o handed
survives handed -Oz

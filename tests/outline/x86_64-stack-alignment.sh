#!/bin/sh
# No frame of ours goes around code that takes its stack to be aligned to 64 bytes, as x264's does.
. "${0%/*}/../common.sh"

cat >before.c <<'END'
#include "driver.h"
OPAQUE uint32_t askew(void *p) { __asm__("" : "+r"(p)); return (uintptr_t)p % 64; }
OPAQUE uint32_t look(uint32_t x) { _Alignas(64) uint32_t a[16] = { x }; return askew(a) + x * 3; }
#define REPEAT(n) static OPAQUE uint32_t g##n(uint32_t x, volatile uint32_t *p) { \
    DIFFER(n); x = look(x ^ p[1]); x = look(p[2] + x); x = look(x - p[3]); x ^= p[9]; DIFFER(n); return x; }
#define TWIN(n) static OPAQUE uint32_t h##n(uint32_t x, volatile uint32_t *p) { \
    x = look(x + 1); x += puts(""); LOADS return x ^ look(1000 + n); }
#define DEFINE(n) __attribute__((force_align_arg_pointer)) SUBJECT(n) { return g##n(h##n(x, p), p) + 1; }
REP8(REPEAT) REP8(TWIN) REP8(DEFINE)
END
for flags in -O2 -fno-omit-frame-pointer -fno-asynchronous-unwind-tables; do
    for compiler in cc:-mpreferred-stack-boundary=6 clang:-mstack-alignment=64; do
        "${compiler%:*}" "$flags" "${compiler#*:}" before.c "$programs/driver.c" -o before
        survives before -Oz
        survives before -Oz --passes=outline
    done
done

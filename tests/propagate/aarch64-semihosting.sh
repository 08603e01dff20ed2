#!/bin/sh
# Firmware calls its debugger with a trap, which takes arguments and gives a result. The emulator answers in its place.
. "${0%/*}/../common.sh"

build before <<'END'
static inline u64 ask(u64 operation, const void *arguments) {
    register u64 x0 __asm__("x0") = operation;
    register const void *x1 __asm__("x1") = arguments;
    __asm__ volatile("hlt 0xf000" : "+r"(x0) : "r"(x1) : "memory");
    return x0;
}
enum { IS_ERROR = 8 };
#define DEFINE(n) SUBJECT(n) { long status = (long)x - 9 * n; return ask(IS_ERROR, &status) + 2; }
REP8(DEFINE)
SPARE_BYTES
END
survives_both_levels before

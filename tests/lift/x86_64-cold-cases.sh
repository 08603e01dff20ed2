#!/bin/sh
# A table of addresses may lead to a cold part by no edge that we see. That part reads the saved registers by their old
# names, and even the register in which no call passes anything.
. "${0%/*}/../common.sh"

build saved -fno-pie -no-pie <<'END'
#include <setjmp.h>
static jmp_buf back;
static uint32_t said;
__attribute__((cold, noreturn)) OPAQUE void rare(uint32_t a, uint32_t b, uint32_t c) {
    said = a * 77 + b * 3 + c;
    longjmp(back, 1);
}
#define DEFINE(n) OPAQUE uint32_t g##n(uint32_t x, volatile uint32_t *p) { \
    uint32_t a = callee(x + n), b = callee(a), c = callee(b); \
    switch (x & 7) { \
    case 0: return p[1] + a; case 1: return p[2] + b; case 2: return p[3] * c; case 3: return p[5] ^ x; \
    case 4: return p[6] - x; case 5: rare(a, b, x); case 6: return p[0] + 9; default: return p[7] + p[8]; } } \
    SUBJECT(n) { return setjmp(back) ? said : g##n(x, p); }
REP8(DEFINE)
END
has_symbol saved g0.cold
survives_both_levels saved

build scratch <<'END'
__attribute__((cold)) OPAQUE uint32_t rare(uint32_t x) { return x * 77 + 1; }
#define DEFINE(n) SUBJECT(n) { \
    static const void *const labels[] = { &&first, &&second, &&third }; \
    register uint32_t kept __asm__("r11") = n + 9; \
    __asm__("" : "+r"(kept)); \
    goto *labels[x % 3]; \
    first: return p[1]; \
    second: return p[2] + x; \
    third: __attribute__((cold)); __asm__("" : "+r"(kept)); return rare(kept) + 1; }
REP8(DEFINE)
END
has_insn scratch f0.cold r11
survives_both_levels scratch

#!/bin/sh
# A leaf keeps its return address in a free register, but not around a load: the unwinder cannot tell two frames with
# one stack pointer apart, if the load faults.
. "${0%/*}/../common.sh"

has_link_register || skip "$TARGET has no link register"
cat >subjects.c <<'END'
/* A register is free in the leaf only if its callers overwrite it. */
#define DEFINE(n) static OPAQUE uint32_t leaf##n(uint32_t x, volatile uint32_t *p) { \
    uint32_t a = p[n], b = p[n + 8], c = p[n + 16], d = p[n + 24], e = p[n + 32], f = p[n + 40]; \
    __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e), "+r"(f)); \
    x += (a << (n + 1)) + (b << (n + 2)) + (c << (n + 3)) + (d << (n + 4)) + (e << (n + 5)) + (f << (n + 6)); \
    DIFFER(n); REPEAT; DIFFER(n); return x; } \
    SUBJECT(n) { return many(leaf##n(x, p), n, n, n, n, n, n, n, n, n, n) + n; }
REP8(DEFINE)
END
build before -DREPEAT='MIX(x); MIX(x)' <subjects.c
outline before after
[ "$(sites parked)" -ge 8 ]

build faulting -DREPEAT=LOADS <subjects.c
outline faulting after
[ "$(sites parked)" = 0 ]

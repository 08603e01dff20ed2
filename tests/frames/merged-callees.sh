#!/bin/sh
# The body that merge gives several functions is a function too, so their callers still share their frames' code.
. "${0%/*}/../common.sh"

case $TARGET in ppc64*) skip "no frame changes its shape on $TARGET" ;; esac
build before -Os <<'END'
#define DEFINE(n) \
    static OPAQUE uint32_t step##n(uint32_t x, volatile uint32_t *p) { \
        p[20] = callee(1000 + n); while ((x = callee(x)) % 3 == 1) x += p[1] | 1; LOADS MIX(x); return x; } \
    SUBJECT(n) { \
        uint32_t a = step##n(x, p), b = callee(a + n), c = callee(b ^ x); \
        p[n] = a << n; return callee(a * b + c) + (a >> n) + b + c + x + p[20]; }
REP8(DEFINE)
END
survives before -Oz --passes=relax,frames --keep='step*'
alone=$(detail frames frames)
survives before -Oz --passes=relax,merge,frames
[ "$(detail merge function)" -ge 8 ]
[ "$(detail frames frames)" -gt "$alone" ]

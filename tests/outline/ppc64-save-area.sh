#!/bin/sh
# In ELFv1 a callee may store even a floating-point argument in its caller's frame, beyond the eight words that a frame
# of ours has. The first such argument is a call's result here, so no instruction of the caller sets f1.
. "${0%/*}/../common.sh"

build before <<'END'
typedef double D;
OPAQUE D first(uint32_t x) { x = callee(x); if (x & 1) x = callee(x); return x & 255; }
OPAQUE uint32_t sum(D a, D b, D c, D d, D e, D f, D g, D h, D i, D j, D k, D l, D m) {
    D *volatile homes[] = { &i, &j, &k, &l, &m };
    if (a > 999) callee(1);
    return a + b + c + d + e + f + g + h + *homes[0] + *homes[1] + *homes[2] + *homes[3] + *homes[4];
}
static __typeof__(callee) *volatile pointer = callee;
#define FOUR(n) n + .1, n + .2, n + .3, n + .4
#define DEFINE(n) SUBJECT(n) { x = sum(first(pointer(x + n)), FOUR(n), FOUR(n + 8), FOUR(n + 16)); \
    x = callee(callee(x) + 1); MIX(x); DIFFER(n); return x; }
REP8(DEFINE)
END
survives before -Oz

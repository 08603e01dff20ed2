#!/bin/sh
# Functions that differ in what they call share a body, which calls through a register.
. "${0%/*}/../common.sh"

build before -Os <<'END'
#define DEFINE(n) \
    static OPAQUE uint32_t step##n(uint32_t x) { for (uint32_t i = x; i; i >>= n + 1) x += i; return x; } \
    SUBJECT(n) { x = callee(x); LOADS x = step##n(x); MIX(x); return x; }
REP8(DEFINE)
END
survives before -Oz --passes=relax,merge
case $TARGET in
ppc64*) # Such a call takes CTR and two instructions, and the address needs r2.
    not is_outlined before.small f3
    ;;
*)
    [ "$(detail merge function)" -ge 8 ]
    is_outlined before.small f3
    ;;
esac

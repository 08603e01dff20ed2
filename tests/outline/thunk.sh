#!/bin/sh
# A repeat that ends in a call ends its body with a jump, so the callee returns straight to the site.
. "${0%/*}/../common.sh"

cat >subjects.c <<'END'
#define DEFINE(n) \
    OPAQUE uint32_t own##n(uint32_t x) { return x - 100 - n; } \
    SUBJECT(n) { x = callee(x); DIFFER(n); MIX(x); x = TARGET(n)(x); DIFFER(n); return x; }
REP8(DEFINE)
END
build before -D'TARGET(n)=callee' <subjects.c
outline before after -Os --heat=0
[ "$(sites thunk)" -ge 8 ]

build different -D'TARGET(n)=own##n' <subjects.c
outline different after -Os --heat=0
not has_insn after 'OUTLINED_FUNCTION_.*' '<\.?own'
has_insn after f3 '<\.?own3'

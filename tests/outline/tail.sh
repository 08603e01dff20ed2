#!/bin/sh
# A repeat that ends in a return or a tail call is reached by a jump.
. "${0%/*}/../common.sh"

cat >subjects.c <<'END'
#define DEFINE(n) \
    OPAQUE uint32_t own##n(uint32_t x) { return x + n; } \
    SUBJECT(n) { x = own##n(x); DIFFER(n); MIX(x); return RESULT(n); }
REP8(DEFINE)
END
for result in x 'own0(x)'; do
    build before -D"RESULT(n)=$result" <subjects.c
    outline before after
    [ "$(sites tail)" -ge 7 ]
done

# Before a tail call the link register looks dead, but the callee returns through it.
build different <<'END'
#define DEFINE(n) \
    OPAQUE uint32_t own##n(uint32_t x) { return x + n; } \
    SUBJECT(n) { DIFFER(n); MIX(x); MIX(x); return own##n(x); }
REP8(DEFINE)
END
outline different after
if has_link_register; then [ "$(sites call)" = 0 ]; fi

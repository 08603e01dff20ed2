#!/bin/sh
# Where the return address is already saved, a repeat becomes a plain call.
. "${0%/*}/../common.sh"

build before <<'END'
#define DEFINE(n) SUBJECT(n) { x = callee(x); DIFFER(n); MIX(x); MIX(x); DIFFER(n); return callee(x) + n + 1; }
REP8(DEFINE)
/* The same operations with other constants. */
uint32_t miss(uint32_t x, volatile uint32_t *p) {
    x = callee(x); x ^= x >> 12; x *= 0x1e3779b3; x ^= x << 6; x += 0x1f4a7c17; x ^= x >> 16;
    return callee(x) + 100;
}
END
outline before after
[ "$(sites call)" -ge 8 ]
is_outlined after f0
[ "$(insn_count after f7)" -lt "$(insn_count before f7)" ]
[ "$(insn_count after miss)" -ge $(($(insn_count before miss) - 9)) ]

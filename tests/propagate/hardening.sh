#!/bin/sh
# The zeroings that wipe a canary or a function's temporaries are dead, and stay.
. "${0%/*}/../common.sh"

case $TARGET in
ppc64*) wipe='' zeroing='li r[0-9]+,0$' ;;
aarch64) wipe=-fzero-call-used-regs=used-gpr zeroing='mov [wx][0-9]+, #0x0' ;;
*) wipe=-fzero-call-used-regs=used-gpr zeroing='xor %' ;;
esac
build before -fstack-protector-all $wipe <<'END'
OPAQUE uint32_t one(uint32_t x, uint32_t unused) { return x + 1; }
#define DEFINE(n) SUBJECT(n) { x = one(x, 4321); MIX(x); return x + p[n]; }
REP8(DEFINE)
END
shrink before after --passes=propagate
same_behaviour before after
not has_insn after f0 '4321|0x10e1'
zeroings() { disassemble "$1" 'f[0-7]|one' | grep -Ec "$zeroing"; }
[ "$(zeroings before)" -ge 16 ]
[ "$(zeroings after)" = "$(zeroings before)" ]

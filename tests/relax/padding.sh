#!/bin/sh
# Alignment padding goes, but a function whose address is taken keeps its alignment.
. "${0%/*}/../common.sh"

# For ELFv1, longer padding starts with a jump, and is not known as padding.
alignment=64
if [ "$TARGET" = ppc64 ]; then alignment=16; fi
build before -falign-functions=$alignment -falign-jumps=32 -falign-labels=32 <<'END'
#define DEFINE(n) \
    static OPAQUE uint32_t direct##n(uint32_t x) { return x & 1 ? callee(x) + n : x * 3; } \
    SUBJECT(n) { return direct##n(x) + (uintptr_t)f##n % 8; }
REP8(DEFINE)
END
shrink before after -Oz --passes=relax
same_behaviour before after
[ "$(insn_count after direct3)" -lt "$(insn_count before direct3)" ]
if [ "$TARGET" != ppc64 ]; then
    symbols after | grep -E ' f[0-7]$' >taken
    [ "$(grep -c '^[0-9a-f]*[048c]0 ' taken)" = 8 ]
fi

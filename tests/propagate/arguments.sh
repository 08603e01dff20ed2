#!/bin/sh
# An argument that is always the same is set by the callee, one that is never read is not set, and the branches that
# they decide go. An exported function, or one whose address is taken, takes anything.
. "${0%/*}/../common.sh"

build before -Wl,--export-dynamic-symbol=exported <<'END'
OPAQUE uint32_t only_rarely(uint32_t x) { return x * 5; }
#define CALLEE(name) OPAQUE uint32_t name(uint32_t x, uint32_t mode, uint32_t unused) { \
    return mode == 1234 ? x * mode : only_rarely(x) + 1; }
CALLEE(same) CALLEE(varied) CALLEE(exported) CALLEE(taken)
uint32_t (*volatile pointer)(uint32_t, uint32_t, uint32_t) = taken;

#define DEFINE(n) SUBJECT(n) { return same(x, 1234, 4321) + n + 1; }
REP8(DEFINE)
uint32_t miss(uint32_t x, volatile uint32_t *p) {
    return varied(x, 1234, 1) + varied(x, 7, 1) + exported(x, 1234, 1) + taken(x, 1234, 1) + pointer(x, 7, 1);
}
END
shrink before after --passes=propagate
same_behaviour before after
[ "$(detail propagate arguments)" -ge 1 ]
has_insn before f3 '1234|0x4d2'
not has_insn after f3 '1234|0x4d2|4321|0x10e1'
not has_insn after same only_rarely
for name in varied exported taken; do has_insn after $name only_rarely; done

#!/bin/sh
# A stub keeps the landing pad of its function, and signs the return address only once.
. "${0%/*}/../common.sh"

export QEMU_CPU=max,pauth-impdef=on
cat >before.c <<'END'
#include "case.h"
#define LEAF(n) static OPAQUE uint32_t leaf##n(uint32_t x) { MIX(x); return x; }
#define FRAMED(n) static OPAQUE uint32_t framed##n(uint32_t x) { return ref(ref(x) + 1) + 2; }
LEAF(0) LEAF(1) FRAMED(0) FRAMED(1)
static uint32_t (*volatile table[])(uint32_t) = { leaf0, leaf1, framed0, framed1 };
int main(void) { for (int i = 0; i < 4; i++) printf("%x\n", table[i](i)); }
END
cc -mbranch-protection=standard before.c -o before
survives before --passes=fold
[ "$(insn_count before.small leaf1)" = 2 ]
has_insn before.small leaf1 ' bti c'
[ "$(insn_count before.small framed1)" = 2 ]
has_insn before.small framed1 ' paciasp'
has_insn before.small framed1 ' b .*<framed0\+0x4>'

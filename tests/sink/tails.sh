#!/bin/sh
# Functions share an end. At -Os it holds no call, so that a backtrace names the same callers.
. "${0%/*}/../common.sh"

build before -fno-schedule-insns -fno-schedule-insns2 <<'END'
#define DEFINE(n) SUBJECT(n) { DIFFER(n); x = callee(x); MIX(x); MIX(x); return x; }
REP8(DEFINE)
uint32_t miss(uint32_t x, volatile uint32_t *p) { x = callee(x); MIX(x); MIX(x); return x + 1; }
END
calls() { disassemble after 'f[0-7]' | grep -c 'callee'; }
for level in -Os -Oz; do
    shrink before after --passes=relax,sink $level
    same_behaviour before after
    [ "$(detail sink shared_tails)" -ge 7 ]
    has_insn after miss callee
    if [ $level = -Os ]; then [ "$(calls)" = 8 ]; else [ "$(calls)" = 1 ]; fi
done

#!/bin/sh
# A result that is always the same decides the caller's branch, through recursion and tail calls too. setjmp, which in a
# static link is ordinary code that returns 0, returns anything.
. "${0%/*}/../common.sh"

build before -static <<'END'
#include <setjmp.h>
OPAQUE uint32_t recover(uint32_t x) { return x * 5; }
OPAQUE int succeed(uint32_t x, volatile uint32_t *p) { if (x & 1) { int r = succeed(x / 2, p); p[1]++; return r; } return 0; }
OPAQUE int forward(uint32_t x, volatile uint32_t *p) { return succeed(x + 1, p); }
OPAQUE int may_fail(uint32_t x) { return x > 40; }
static jmp_buf place;
OPAQUE void jump(void) { longjmp(place, 1); }

SUBJECT(0) { return forward(x, p) ? recover(x) + 1 : p[1]; }
SUBJECT(1) { return may_fail(x) ? recover(x) + 1 : p[1]; }
SUBJECT(2) { if (setjmp(place)) return recover(x) + 2; jump(); return 0; }
#define DEFINE(n) SUBJECT(n) { return x; }
DEFINE(3) DEFINE(4) DEFINE(5) DEFINE(6) DEFINE(7)
END
shrink before after --passes=propagate
same_behaviour before after
not has_insn after f0 recover
has_insn after f1 recover
has_insn after f2 recover

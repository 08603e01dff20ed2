#!/bin/sh
# At -Oz, a rare arm moves in line and loses its jump back. At -Os it stays out of the way.
. "${0%/*}/../common.sh"

cat >subjects.c <<'END'
#define RARELY(condition) if (__builtin_expect(condition, 0))
#define DEFINE(n) SUBJECT(n) { \
    x = callee(x); RARELY(x & 2) { p[n] = x; x = callee(x + n); } \
    DIFFER(n); MIX(x); p[9] = x; MIX(x); return callee(x) + 1; }
REP8(DEFINE)
END
jump=' (b|jmp) .*<\.?f3'

build before <subjects.c
has_insn before f3 "$jump"
survives before -Oz --passes=relax
[ "$(detail relax turned)" -ge 8 ]
not has_insn before.small f3 "$jump"

survives before -Os --passes=relax
has_insn before.small f3 "$jump"

# A load-linked sequence stays in one piece, and so nothing in its function moves.
[ "$TARGET" = aarch64 ] || exit 0
assemble atomic <<'END'
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
proc f\n
    nop
1:  ldxr w2, [x1]
    tbz w0, 0, 3f
2:  stxr w3, w0, [x1]
    cbnz w3, 1b
    add w0, w2, \n
    ret
3:  add w0, w0, 1
    b 2b
endproc f\n
.endr
END
survives atomic -Oz --passes=relax
has_insn atomic.small f3 "$jump"

#!/bin/sh
# What a register holds is known after a join if the edges that can be taken agree on it, and round a loop that keeps
# it. An instruction goes if its result is still there. One edge or one turn that differs prevents each.
. "${0%/*}/../common.sh"

assemble before <<'END'
.macro join name, flag
proc \name
    \flag
    mov w2, 5
    cbz w3, 1f
    ldr w2, [x1]
1:  cmp w2, 5
    b.eq 2f
    eor w0, w0, 0xf0
2:  ret
endproc \name
.endm
join f0, "mov w3, 0"
join f1, "and w3, w0, 1"

.macro loop name, turn
proc \name
    mov w2, 5
    mov w3, 3
1:  cmp w2, 5
    b.eq 2f
    eor w0, w0, 0xf0
2:  \turn
    subs w3, w3, 1
    b.ne 1b
    ret
endproc \name
.endm
loop f2, "mov w2, 5"
loop f3, "mov w2, 6"

.macro again name, between
proc \name
    ldr x2, [x1]
    add x3, x2, 77
    str x3, [x1, 8]
    mov x4, x2
    tbz w0, 0, 1f
    \between
1:  add x3, x2, 77
    add x0, x3, x4
    ret
endproc \name
.endm
again f4, "mov x2, x4"
again f5, "ldr x2, [x1, 8]"
again f6, "ldr x3, [x1, 16]"
again f7, "add x2, x2, 1"
END
shrink before after --passes=propagate
same_behaviour before after
for name in f0 f2; do not has_insn after $name eor; done
for name in f1 f3; do has_insn after $name eor; done
additions() { disassemble after "$1" | grep -c 0x4d; }
[ "$(additions f4) $(additions f5) $(additions f6) $(additions f7)" = '1 2 2 2' ]

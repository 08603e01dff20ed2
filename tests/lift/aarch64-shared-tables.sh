#!/bin/sh
# A linker that folds equal sections may give two functions one jump table, or make it an array too. It must then stay.
. "${0%/*}/../common.sh"

assemble before <<'END'
.macro switch n, table, first
proc f\n
    prologue
    and w0, w0, 3
    adr x9, \table
    adr x10, .Lbase\n
    ldrb w11, [x9, x0]
    add x10, x10, x11, lsl 2
    br x10
.Lbase\n:
    \first
    add w0, w0, 1
    add w0, w0, 2
    add w0, w0, 4 + \n
    epilogue
    ret
endproc f\n
.endm
switch 0, .Ltwo, nop
switch 1, .Ltwo, "eor w0, w0, 64"
switch 2, .Larray, nop
switch 3, .Lown, nop
.irp n, 4, 5, 6, 7
proc f\n
    adr x9, .Larray
    ldrb w0, [x9, \n - 4]
    ret
endproc f\n
.endr
.section .rodata
.Ltwo: .byte 0, 1, 2, 3
.Larray: .byte 3, 2, 1, 0
.Lown: .byte 1, 3, 2, 0
END
rewrite before after --passes=relax
same_behaviour before after
is_rigid f0
is_rigid f1
is_rigid f2
not is_rigid f3
not has_insn after f3 ' nop'

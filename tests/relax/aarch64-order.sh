#!/bin/sh
# A block moves so that the jump to it falls away. Not so where a distance could outgrow its field: in a function with
# a table of bytes, or in one that is longer than tbz reaches.
. "${0%/*}/../common.sh"

assemble before <<'END'
.macro detour n, length=1
    tbz w0, 4, 1f
    add w0, w0, \n + 1
    b 2f
1:  eor w0, w0, 4
    ret
3:  .rept \length
    sub w0, w0, 3
    .endr
    ret
2:  lsl w0, w0, 2
    cmp w0, 100
    b.hi 3b
    add w0, w0, 5
    ret
.endm
.irp n, 0, 1, 2, 3, 4
proc f\n
    detour \n
endproc f\n
.endr
proc f5
    detour 5, 8100
endproc f5
proc f6
    detour 6, 8200
endproc f6
proc f7
    and w1, w0, 1
    adrp x2, table
    add x2, x2, :lo12:table
    ldrb w1, [x2, w1, uxtw]
    adr x2, .Lbase
    add x1, x2, w1, sxtb 2
    br x1
.Lbase:
    add w0, w0, 7
.Lodd:
    detour 7
endproc f7
proc miss
    .rept 100
    nop
    .endr
    ret
endproc miss
.section .rodata
table: .byte 0, (.Lodd - .Lbase) / 4
END
survives before --passes=relax
not is_rigid f7
not has_insn before.small 'f[0-5]' ' b '
has_insn before.small f6 ' b '
has_insn before.small f7 ' b '

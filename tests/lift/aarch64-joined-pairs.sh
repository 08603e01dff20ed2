#!/bin/sh
# Two paths, each with its own adrp, meet at one user of the low half. Neither pair can be shortened alone.
. "${0%/*}/../common.sh"

cat >subjects.s <<'END'
.data
.balign 8
.globl cell
cell: .word 77
.text
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
proc f\n
    tbz w0, 0, 1f
    adrp x2, cell
    b 2f
1:  mix
    adrp x2, cell
2:  add x2, x2, :lo12:cell
    ldr w3, [x2]
    tbz w0, 1, 3f
    adrp x2, :got:cell
    b 4f
3:  mix
    adrp x2, :got:cell
4:  ldr x2, [x2, :got_lo12:cell]
    ldr w2, [x2]
    madd w0, w2, w3, w0
    add w0, w0, \n
    ret
endproc f\n
.endr
END
assemble before <subjects.s
survives_both_levels before

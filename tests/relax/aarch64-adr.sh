#!/bin/sh
# adrp and add become adr where the target is within 1 MiB, and only there.
. "${0%/*}/../common.sh"

assemble before <<'END'
.data
near: .word 5
.bss
start: .skip 2 << 20
.text
.macro subject n, target
proc f\n
    adrp x2, \target
    add x2, x2, :lo12:\target
    ldr w3, [x2]
    add w0, w0, w3
    str w0, [x2]
    ret
endproc f\n
.endm
subject 0, near
subject 1, (start + (2 << 20) - 4)
.irp n, 2, 3, 4, 5, 6, 7
subject \n, (start + (1 << 20) - (\n - 2) * 32768)
.endr

// The page is still needed after the add.
proc miss
    adrp x2, near
    add x3, x2, :lo12:near
    ldr w0, [x3]
    ldr w2, [x2, :lo12:near]
    add w0, w0, w2
    ret
endproc miss
END
shrink before after --passes=relax
same_behaviour before after
has_insn after f0 ' adr '
not has_insn after f0 ' adrp '
has_insn after f1 ' adrp '

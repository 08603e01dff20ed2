#!/bin/sh
# An `addis` stays for a fragment that uses it, as one from a shrunk object file may, even if that has branches.
. "${0%/*}/../common.sh"

assemble before <<'END'
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
proc f\n
    prologue 128
    std 30, 112(1)
    .cfi_offset 30, -16
    addis 30, 2, far@toc@ha
    bl fragment
    addis 9, 2, text@toc@ha
    lbz 9, text@toc@l(9)
    addis 10, 2, (text + \n)@toc@ha
    lbz 10, (text + \n)@toc@l(10)
    addis 11, 2, (text + 1)@toc@ha
    lbz 11, (text + 1)@toc@l(11)
    add 3, 3, 9
    add 3, 3, 10
    add 3, 3, 11
    ld 30, 112(1)
    epilogue 128
    blr
endproc f\n
.endr

proc fragment
    cmpwi 3, 9
    ble 1f
    lwz 3, far@toc@l(30)
1:  blr
endproc fragment

.section .rodata
text: .string "some letters"
.data
.skip 1 << 17
far: .long 77
END
survives before --passes=relax
[ "$(detail relax 'high part')" -ge 24 ]
has_insn before.small f0 'addis r30,'

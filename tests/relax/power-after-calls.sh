#!/bin/sh
# The nop after a call goes, and so do traceback tables, but the unwinder still finds what it expects at each return
# address: the load of r2 after a call through a stub, and no store of r2.
. "${0%/*}/../common.sh"

assemble before <<'END'
.irp n, 0, 1, 2, 3, 4, 5
proc f\n
    prologue
    bl callee
    nop
    addi 3, 3, \n
    epilogue
    blr
endproc f\n
.endr
proc f6
    prologue
    bl callee
    nop
    std 2, TOC_SLOT(1)
    epilogue
    blr
endproc f6
proc f7
    cmplwi 3, 1000
    bltlr
    prologue
    bl abort
    nop
endproc f7
END
survives before --passes=relax
not has_insn before.small f0 ' nop$|\.long'
disassemble before.small f6 | grep -A 1 ' bl ' | grep -q ' nop$'
disassemble before.small f7 | grep -A 1 ' bl ' | grep -q ' ld r2,'

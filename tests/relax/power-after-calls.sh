#!/bin/sh
# The nop after a call goes, and so do traceback tables, but the unwinder still finds what it expects at each return
# address: the load of r2 after a call through a stub, and no store of r2.
. "${0%/*}/../common.sh"

assemble before <<'END'
.irp n, 0, 1, 2, 3, 4
proc f\n
    prologue
    bl callee
    nop
    addi 3, 3, \n
    epilogue
    blr
endproc f\n
.endr
proc f5
    prologue
    bl callee
    nop
    addis 12, 2, far@toc@ha
    std 2, TOC_SLOT(1)
    addi 3, 3, 5
    stw 3, far@toc@l(12)
    epilogue
    blr
endproc f5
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
.bss
.skip 1 << 17
far: .long 0
END
survives before --passes=relax
not has_insn before.small f0 ' nop$|\.long'
disassemble before.small f6 | grep -A 1 ' bl ' | grep -q ' nop$'
disassemble before.small f7 | grep -A 1 ' bl ' | grep -q ' ld r2,'
[ "$TARGET" = ppc64le ] || disassemble before.small f5 | grep -A 1 ' bl ' | grep -q ' nop$'

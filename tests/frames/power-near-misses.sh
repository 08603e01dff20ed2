#!/bin/sh
# A function keeps its prologue if it reads LR afterwards, or lends a saved register to a fragment, however deep.
. "${0%/*}/../common.sh"

echo ".include \"$TARGET.inc\"" >subjects.s
cat >>subjects.s <<'END'
.macro subject name, x, p, extra:vararg
proc \name
    mflr 0
    std 30, -16(1)
    std 31, -8(1)
    std 0, 16(1)
    stdu 1, -144(1)
    .cfi_def_cfa_offset 144
    .cfi_offset 30, -16
    .cfi_offset 31, -8
    .cfi_offset lr, 16
    mr \x, 3
    mr \p, 4
    \extra
    lwz 9, 0(\p)
    add 3, 3, \x
    xor 3, 3, 9
    addi 1, 1, 144
    .cfi_def_cfa_offset 0
    ld 0, 16(1)
    ld 30, -16(1)
    ld 31, -8(1)
    mtlr 0
    blr
endproc \name
.endm
.irp n, 0, 1, 2, 3
subject g\n, 31, 30, addi 3, 3, \n
.endr

# As GCC compiles __builtin_return_address(0).
.macro compare_links
    mflr 9
    subf 3, 0, 9
.endm
subject g4, 31, 30, compare_links
subject g5, 30, 31, bl jumps_on
subject g6, 30, 31, bl calls_on
subject g7, 30, 31, bl spills

proc jumps_on
    addi 3, 3, 5
    b borrows
endproc jumps_on
proc calls_on
    prologue
    bl borrows
    epilogue
    blr
endproc calls_on
proc borrows
    add 3, 3, 30
    blr
endproc borrows
proc spills
    prologue
    std 30, 112 + 112(1)
    ld 3, 112 + 112(1)
    epilogue
    blr
endproc spills
END
build_with_callers before subjects.s
survives before -Oz --passes=frames
not has_insn before.small g0 'std r31'
for n in 4 5 6 7; do has_insn before.small g$n 'std r31'; done

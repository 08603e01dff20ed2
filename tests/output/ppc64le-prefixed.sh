#!/bin/sh
# No prefixed instruction crosses a line of 64 bytes, in code that changes or in code that only moves.
. "${0%/*}/../common.sh"

export QEMU_CPU=power10
assemble before -Wa,-mpower10 <<'END'
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
proc f\n
    .set step, 0
    .rept 40
    paddi 3, 3, 100000 * \n + step, 0
    addi 3, 3, 100 * \n + step
    nop
    nop
    .set step, step + 1
    .endr
    blr
endproc f\n
.endr
END
survives before -Oz --keep=f3 --keep=f6
disassemble before.small | grep ' paddi ' >prefixed
[ "$(wc -l <prefixed)" = 320 ]
not grep -E '^[0-9a-f]*[37bf]c ' prefixed

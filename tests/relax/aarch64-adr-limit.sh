#!/bin/sh
# An adr of the input whose target is at the limit of its range still reaches when code shrinks and data moves.
. "${0%/*}/../common.sh"

assemble before -Wl,-z,separate-code <<'END'
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
proc f\n
    adr x2, cell
    ldr w2, [x2]
    mix
    madd w0, w2, w2, w0
    add w0, w0, \n
    ret
endproc f\n
.endr
.section .rodata
    .skip (1 << 20) - 66000
cell: .word 5
END
survives_both_levels before

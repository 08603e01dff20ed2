#!/bin/sh
# Conditional branches at the limit of their range still reach, wherever the code between and around them goes.
. "${0%/*}/../common.sh"

assemble before <<'END'
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
proc f\n
    mix
    tbz w0, 0, .Lfar\n
    add w0, w0, \n
    mix
    ret
endproc f\n
.endr
proc filler
    .set i, 0
    .rept 7900
    mov x0, i
    .set i, i + 1
    .endr
    ret
endproc filler
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
proc far\n
.Lfar\n:
    sub w0, w0, \n
    mix
    ret
endproc far\n
.endr
END
survives_both_levels before

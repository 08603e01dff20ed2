#!/bin/sh
# A leaf may not park its return address in a register that its caller keeps a value in, as GCC's -fipa-ra does.
. "${0%/*}/../common.sh"

assemble before <<'END'
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
proc leaf\n
    add w0, w0, 1 + \n
    mix
    mix
    add w0, w0, 11 + \n
    ret
endproc leaf\n
proc f\n
    prologue
    .irp r, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18
    add w\r, w0, \r + 20 * \n
    .endr
    bl leaf\n
    .irp r, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18
    eor w0, w\r, w0, ror 1 + \n
    .endr
    epilogue
    ret
endproc f\n
.endr
END
outline before after -Oz
is_outlined after leaf0
[ "$(sites parked)" = 0 ]

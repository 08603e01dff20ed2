#!/bin/sh
# x16, x17 and the flags hold values across a repeat whose body is out of a call's reach.
. "${0%/*}/../common.sh"

assemble before <<'END'
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
proc f\n
    prologue
    add w16, w0, 100 + \n
    add w17, w0, 200 + \n
    cmp w0, 10 + \n
    mix
    mix
    add w0, w0, w16, lsl \n
    add w0, w0, w17, lsl \n
    cinc w0, w0, lo
    epilogue
    ret
endproc f\n
proc _filler\n
    .rept 600
    add x0, x0, 1
    .endr
    ret
endproc _filler\n
.endr
END
outline before after -Oz --branch-reach=8192
is_outlined after 'f[0-7]'

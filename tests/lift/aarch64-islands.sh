#!/bin/sh
# Data among the code: a pool that holds a code pointer and is read by another function, and instructions that the
# assembler marked as data.
. "${0%/*}/../common.sh"

assemble before -no-pie <<'END'
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
proc target\n
    mix
    add w0, w0, \n
    ret
endproc target\n

proc owner\n
    mix
    ldr x2, pool\n
    br x2
    .balign 16
pool\n: .xword target\n, 7 + \n
endproc owner\n

proc numbers\n
    .long 0x11000400 // add w0, w0, 1
    .long 0x14000000 + (1f - .) / 4 // b 1f
    mix
1:  mix
    b owner\n
endproc numbers\n

proc f\n
    prologue
    mix
    adr x3, pool\n
    and w4, w3, 15
    add w0, w0, w4
    ldp x2, x3, [x3]
    add w0, w0, w3
    blr x2
    bl numbers\n
    epilogue
    ret
endproc f\n
.endr
END
survives_both_levels before

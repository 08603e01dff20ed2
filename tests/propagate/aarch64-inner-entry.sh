#!/bin/sh
# Other functions always bring the same argument to a label, but the code that falls into it brings a callee's result.
. "${0%/*}/../common.sh"

assemble before <<'END'
proc pair
    add w1, w0, 1
    ret
endproc pair
proc f0
    prologue
    bl pair
    epilogue
shared:
    add w0, w0, w1
    ret
endproc f0
.irp n, 1, 2, 3, 4, 5, 6, 7
proc f\n
    mov w3, 1
    mov w3, \n
    add w0, w0, w3
    mov w1, 77
    b shared
endproc f\n
.endr
END
survives before --passes=propagate -Oz

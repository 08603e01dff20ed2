#!/bin/sh
# No call comes between an exclusive load and its store: on hardware the loop might then never succeed.
. "${0%/*}/../common.sh"

assemble before <<'END'
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
proc f\n
    prologue
    add x5, x1, 4 * \n
1:  ldaxr w0, [x5]
    add w0, w0, 1 + \n
    mix
    add w0, w0, 11 + \n
    stlxr w2, w0, [x5]
    cbnz w2, 1b
    add w0, w0, 21 + \n
    mix
    add w0, w0, 31 + \n
    epilogue
    ret
endproc f\n
.endr
END
outline before after -Oz
is_outlined after f0
disassemble after | awk '/ ldaxr /, / stlxr /' >loops
[ "$(grep -c ldaxr loops)" = 8 ]
not grep -E ' (bl?|ret|str|stp)( |$)' loops

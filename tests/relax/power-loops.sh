#!/bin/sh
# At -Os a hot loop stays aligned. Other padding goes.
. "${0%/*}/../common.sh"

assemble before <<'END'
.macro loops n, align:vararg
    li 5, 100
1:  li 6, 100
    .rept 2 * \n + 1
    addi 3, 3, \n
    .endr
    \align
2:  rotlwi 3, 3, 5
    addic. 6, 6, -1
    bne 2b
    addic. 5, 5, -1
    bne 1b
.endm
.irp n, 0, 1, 2, 3, 4, 5, 6
.p2align 4
proc f\n
    loops \n, .p2align 4
    cmpwi 3, 0
    bgelr
    b 3f
    .p2align 4
3:  not 3, 3
    blr
endproc f\n
.endr
proc f7
    loops 0
    blr
endproc f7
END
survives before -Os --passes=relax,relax
[ "$(aligned_count before.small 'f[0-6]' rotlwi)" = 7 ]
[ "$(aligned_count before.small 'f[0-6]' not)" -lt 7 ]
survives before -Oz --passes=relax
[ "$(aligned_count before.small 'f[0-6]' rotlwi)" -lt 7 ]

#!/bin/sh
# At -Os a hot loop stays aligned. Other padding goes.
. "${0%/*}/../common.sh"

assemble before <<'END'
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
proc f\n
    mov $0, %eax
    .rept \n
    add $\n, %eax
    .endr
    mov $100, %ecx
    .p2align 4
1:  mov $100, %edx
    .p2align 4
2:  rol $5, %eax
    add %edi, %eax
    dec %edx
    jne 2b
    dec %ecx
    jne 1b
    test %eax, %eax
    js 3f
    ret
    .p2align 4
3:  not %eax
    ret
endproc f\n
.endr
END
survives before -Os --passes=relax,relax
[ "$(aligned_count before.small 'f[0-7]' rol)" = 8 ]
[ "$(aligned_count before.small 'f[0-7]' not)" -lt 8 ]
survives before -Oz --passes=relax
[ "$(aligned_count before.small 'f[0-7]' rol)" -lt 8 ]

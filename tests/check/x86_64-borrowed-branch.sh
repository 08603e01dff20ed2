#!/bin/sh
# A branch borrows one like it from close by, and the code that they lead to tests the same flag the other way round.
# The path check follows that.
. "${0%/*}/../common.sh"

assemble before <<'END'
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
proc f\n
    mov %edi, %eax
    test $1, %al
    jne 1f
    add $\n + 3, %eax
    test $2, %al
    jne 1f
    .rept 100
    rol $\n + 2, %eax
    .endr
1:  je 2f
    .rept 100
    ror $\n + 2, %eax
    .endr
    not %eax
2:  ret
endproc f\n
.endr
END
survives before -Oz --passes=relax
[ "$(detail relax 'nearby jump')" -ge 8 ]

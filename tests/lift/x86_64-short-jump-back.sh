#!/bin/sh
# A rigid function cannot widen its jump to the function before it, so the two stay together.
. "${0%/*}/../common.sh"

cat >source <<'END'
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
proc g\n
.Lnear\n:
    lea \n(%rdi), %eax
    mix
    ret
endproc g\n
proc f\n
    jmp .Lnear\n
endproc f\n
.endr
END
assemble before <source
survives before -Oz --keep=f1
report 'any(.rigid[]; .name == "g1")'
not is_rigid g2

#!/bin/sh
# A branch to the next instruction goes. The call after it must not be taken for one of a body, although
# its callee starts as a body may; nor must its opposite, coming next, be taken for it.
. "${0%/*}/../common.sh"

assemble before <<'END'
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
proc f\n
    prologue
    cmp w0, \n
    b.eq 1f
1:  bl _target\n
    cmp w0, 25
    b.eq 2f
2:  b.ne 3f
    add w0, w0, 100
3:  add w0, w0, \n
    epilogue
    ret
endproc f\n
proc _target\n
    str x30, [sp, -16]!
    add w0, w0, 20 + \n
    ldr x30, [sp], 16
    ret
endproc _target\n
.endr
END
outline before after -Oz
not has_insn after 'f[0-7]' ' b.eq '

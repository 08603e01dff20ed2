#!/bin/sh
# A body's branch leads to a callee that starts with the same test. That is no cause for the check of paths to object.
. "${0%/*}/../common.sh"

assemble before <<'END'
proc unless_zero
    cbz w0, 1f
    add w0, w0, 77
1:  ret
endproc unless_zero
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
proc f\n
    prologue
    and w0, w0, 1 << \n
    cbz w0, 1f
    mix
1:  bl unless_zero
    add w0, w0, \n
    epilogue
    ret
endproc f\n
.endr
END
outline before after --heat=0
has_insn after 'OUTLINED_FUNCTION_.*' 'cbz.*<unless_zero>'

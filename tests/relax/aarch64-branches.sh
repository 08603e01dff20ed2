#!/bin/sh
# Nops, branches to the next instruction, branches to branches and conditional branches over a branch all go.
. "${0%/*}/../common.sh"

assemble before <<'END'
proc f0
    nop
    add w0, w0, 1
    nop
    ret
endproc f0
proc f1
    b 1f
1:  cbz w0, 2f
2:  ret
endproc f1
proc f2
    cbz w0, 1f
    add w0, w0, 2
    ret
1:  b 2f
3:  add w0, w0, 3
    ret
2:  b 3b
endproc f2
.macro over n, branch:vararg
proc f\n
    cmp w0, 20
    \branch 1f
    b 2f
1:  add w0, w0, \n
2:  ret
endproc f\n
.endm
over 3, b.lo
over 4, cbz w0,
over 5, tbnz w0, 1,

// "Always" has no opposite.
over 6, b.al

// A loop of branches has no final target.
proc f7
    tbnz w0, 31, 1f
    ret
1:  b 2f
2:  b 1b
endproc f7

// The branch in the middle has another way in.
proc miss
    tbz w0, 1, 1f
    tbz w0, 0, 2f
1:  b 3f
2:  add w0, w0, 9
3:  ret
endproc miss
END
shrink before after -Oz --passes=relax
same_behaviour before after
not has_insn after f0 ' nop$'
not has_insn after f1 ' (b|cbz) '
for function in f2 f3 f4 f5; do not has_insn after $function ' b '; done

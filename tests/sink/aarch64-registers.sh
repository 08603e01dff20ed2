#!/bin/sh
# Ends that differ in a temporary are shared for free, and those that differ in an input for a move. A result that
# differs and is read afterwards keeps them apart.
. "${0%/*}/../common.sh"

assemble before <<'END'
.macro subject name, first, second, temporary, result
proc \name
    mov w2, 3
    mov w3, 5
    mov w6, 7
    mov w7, 9
    tbz w0, 0, 1f
    lsl w\first, w0, 1
    add w\temporary, w\first, 100
    eor w\temporary, w\temporary, w0
    sub w\temporary, w\temporary, 1
    mul w\result, w\temporary, w\temporary
    b 2f
1:  lsr w\second, w0, 1
    add w4, w\second, 100
    eor w4, w4, w0
    sub w4, w4, 1
    mul w6, w4, w4
2:  add w0, w6, w7
    mov w2, 1
    mov w3, 1
    mov w4, 1
    mov w5, 1
    ret
endproc \name
.endm
subject f0, 2, 2, 5, 6
subject f1, 2, 3, 4, 6
subject f2, 2, 2, 4, 7
.irp n, 3, 4, 5, 6, 7
proc f\n
    ret
endproc f\n
.endr
END
for name in f0 f1 f2; do
    # Alone, so that it shares nothing with the others.
    rewrite before after --passes=relax,sink -Oz --keep="f[!${name#f}]"
    same_behaviour before after
    echo "$name $(disassemble after $name | grep -c ' mul ') $(($(insn_count before $name) - $(insn_count after $name)))"
done >results
printf '%s\n' 'f0 1 5' 'f1 1 4' 'f2 2 0' | diff - results

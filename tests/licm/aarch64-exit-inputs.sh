#!/bin/sh
# An instruction that only the exit needs, but that cannot move there, keeps its inputs.
. "${0%/*}/../common.sh"

for n in 0 1 2 3 4 5 6 7; do
    cat <<END
.globl f$n; .type f$n, %function; f$n: .cfi_startproc
    mov x2, 0; mov w5, $((n + 1)); mov w6, 100
1:  ldr w3, [x1, x2, lsl 2]
    cmp w3, w0
    add x2, x2, 1
    csel w4, w5, w6, hi
    cmp x2, 6
    b.ne 1b
    mov w0, w4
    ret
endproc f$n
END
done | assemble before
rewrite before after -Oz --passes=propagate,licm,prune
same_behaviour before after
has_insn after f3 'cmp w3, w0'

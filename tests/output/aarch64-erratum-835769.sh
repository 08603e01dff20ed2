#!/bin/sh
# No memory access comes directly before a 64-bit multiply-accumulate (Cortex-A53 erratum 835769), although a nop, a
# branch or a linker's veneer between them could go, and outlining adds loads of its own.
. "${0%/*}/../common.sh"

hazards() {
    disassemble "$1" | awk 'memory && / ([su]?m(add|sub)l?) x/ { print } { memory = $2 ~ /^(ld|st|prf)/ }'
}
cat >subjects.s <<'END'
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
proc f\n
    mov x1\n, 3 + \n
    mov w0, w0
    ldr w2, [x1, 4 * \n]
    nop
    madd x0, x0, x1\n, x0
    ldr w3, [x1, 32 + 4 * \n]
    b 1f
1:  msub x0, x0, x1\n, x0
    ldr w4, [x1, 64 + 4 * \n]
    umaddl x0, w0, w1\n, x0
    .irp i, 0, 4, 8, 12, 16, 20
    eor w0, w0, w2
    ldr w2, [x1, \i]
    .endr
    add w0, w0, w2
    madd x0, x0, x1\n, x0
    add w0, w0, w3, lsl \n
    add w0, w0, w4, lsl \n
    ret
endproc f\n
.endr
END
assemble unfixed -mno-fix-cortex-a53-835769 <subjects.s
[ -n "$(hazards unfixed)" ]

assemble before -mfix-cortex-a53-835769 <subjects.s
[ -z "$(hazards before)" ]
for option in --passes=none -Os -Oz; do
    rewrite before after $option
    same_behaviour before after
    [ -z "$(hazards after)" ] || fail "$option: $(hazards after)"
done

# A multiply that uses the value loaded is safe, so the nop between them can go. One that uses the new base is not.
for n in 0 1 2 3 4 5 6 7; do
    if [ $n -lt 4 ]; then access="ldr w2, [x1, 4 * $n]" operand=x2; else access='ldr w2, [x1], 4' operand=x1; fi
    printf '%s\n' "proc f$n" 'mov x3, x1' "$access" nop "madd x4, x0, $operand, x0" 'msub x0, x0, x3, x4' \
        "$([ $n -lt 4 ] && echo 'mov w0, w4')" ret "endproc f$n"
done | assemble dependent -mno-fix-cortex-a53-835769
rewrite dependent after --passes=relax
same_behaviour dependent after
not has_insn after 'f[0-3]' 'nop|veneer'
has_insn after f4 nop

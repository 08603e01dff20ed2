#!/bin/sh
# Jump tables of each width whose address comes from the stack or a floating-point register, or with unscaled entries.
. "${0%/*}/../common.sh"

assemble before <<'END'
.macro switch n, keep, fetch, directive, load, scale, extend
proc f\n
    prologue 32
    adrp x2, .Ltable\n
    add x2, x2, :lo12:.Ltable\n
    \keep
    mov x2, 0
    cmp w0, 2
    b.hi 3f
    \fetch
    \load
    adr x3, .Lbase\n
    add x2, x3, w2, \extend
    br x2
.Lbase\n:
0:  mix
1:  mix
2:  mix
3:  add w0, w0, \n
    epilogue 32
    ret
endproc f\n
.section .rodata
.balign 4
.Ltable\n: \directive (2b - .Lbase\n) / \scale, (0b - .Lbase\n) / \scale, (1b - .Lbase\n) / \scale
.text
.endm
switch 0, "str x2, [sp, 16]", "ldr x2, [sp, 16]", .byte, "ldrb w2, [x2, w0, uxtw]", 4, "sxtb 2"
switch 1, "str x2, [sp, 16]", "ldr x2, [sp, 16]", .hword, "ldrh w2, [x2, w0, uxtw 1]", 4, "sxth 2"
switch 2, "str x2, [sp, 16]", "ldr x2, [sp, 16]", .word, "ldr w2, [x2, w0, uxtw 2]", 4, "sxtw 2"
switch 3, "fmov d0, x2", "fmov x2, d0", .byte, "ldrb w2, [x2, w0, uxtw]", 4, "sxtb 2"
switch 4, "fmov d0, x2", "fmov x2, d0", .hword, "ldrh w2, [x2, w0, uxtw 1]", 4, "sxth 2"
switch 5, "mov x4, x2", "mov x2, x4", .byte, "ldrb w2, [x2, w0, uxtw]", 1, "uxtb"
switch 6, "mov x4, x2", "mov x2, x4", .hword, "ldrh w2, [x2, w0, uxtw 1]", 1, "sxth"
switch 7, "mov x4, x2", "mov x2, x4", .word, "ldr w2, [x2, w0, uxtw 2]", 1, "sxtw"
END
for level in -Os -Oz; do
    rewrite before after $level
    same_behaviour before after
done

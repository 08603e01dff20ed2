#!/bin/sh
# A table of bytes with no bound ends where the next starts, even if it is the only way to the jump through that one.
# Other data proves nothing: its address may have been moved back, into the table.
. "${0%/*}/../common.sh"

cat >program <<'END'
.macro switch name, shift
    ubfx w2, w0, \shift, 2
    adrp x3, .L\name
    add x3, x3, :lo12:.L\name
    adr x4, .L\name\()_0
    ldrb w5, [x3, x2]
    add x4, x4, x5, lsl 2
    br x4
.section .rodata
.L\name:
.irp i, 0, 1, 2, 3
    .byte (.L\name\()_\i - .L\name\()_0) / 4
.endr
.text
.irp i, 0, 1, 2, 3
.L\name\()_\i:
    nop
    add w0, w0, 16 << \i
.endr
.endm

.irp n, 0, 1, 2, 3, 4, 5, 6, 7
proc f\n
    add w0, w0, \n
    switch first\n, 0
    switch second\n, 2
.if \n == 3 && POINTS_INSIDE
    adrp x3, .Lfirst3 + 2
    add x3, x3, :lo12:.Lfirst3 + 2
    ldrb w3, [x3, 6]
    add w0, w0, w3
.endif
    mix
    ret
endproc f\n
.section .rodata
after\n: .byte 9
.text
.endr
END
assemble before -Wa,--defsym,POINTS_INSIDE=0 <program
survives_both_levels before
not is_rigid f3

assemble inside -Wa,--defsym,POINTS_INSIDE=1 <program
survives_both_levels inside
is_rigid f3

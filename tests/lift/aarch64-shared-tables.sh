#!/bin/sh
# A jump table is written anew only if nothing else names its bytes: neither a pointer in data nor another function.
. "${0%/*}/../common.sh"

assemble before <<'END'
// The nops make every entry but the first change if the function shrinks.
.macro switch n, table
proc f\n
    and w1, w0, 3
    adrp x2, \table
    add x2, x2, :lo12:\table
    ldrb w1, [x2, w1, uxtw]
    adr x2, .Lbase\n
    add x1, x2, w1, sxtb 2
    br x1
.Lbase\n:
    .irp case, 0, 1, 2, 3
    nop
    add w0, w0, 8 * \n + \case
    ret
    .endr
endproc f\n
.endm
switch 0, own
switch 1, pointed_at
switch 2, pointed_into
switch 3, merged
switch 4, merged

// Reads an entry as data.
.macro reader n, pointer
proc f\n
    adrp x1, \pointer
    ldr x1, [x1, :lo12:\pointer]
    ldrb w0, [x1, 1]
    ret
endproc f\n
.endm
reader 5, to_start
reader 6, to_middle
proc f7
    .rept 100
    nop
    .endr
    ret
endproc f7

.section .rodata
.irp table, own, pointed_at, pointed_into, merged
\table: .byte 0, 3, 6, 9
.endr
.data
.p2align 3
to_start: .xword pointed_at
to_middle: .xword pointed_into + 2
END
survives before --passes=relax
not is_rigid f0
not has_insn before.small f0 nop
report 'any(.rigid[]; .name == "f1" and .reason == "jump table shared")'
for name in f2 f3 f4; do is_rigid $name; done

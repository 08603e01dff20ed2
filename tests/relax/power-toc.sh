#!/bin/sh
# Data after RELRO moves away from the TOC, so its `addis` comes back: in the loaded register, in a free one, or in one
# that is saved for the purpose.
. "${0%/*}/../common.sh"

assemble before <<'END'
.macro access op, reg, base
    addis \base, 2, cell@toc@ha
    \op \reg, cell@toc@l(\base)
.endm
.irp n, 0, 1, 2, 3, 4, 5
proc f\n
    access stw, 3, 9
    access lwz, 0, 10
    access lwz, 5, 5
    add 3, 5, 0
    .rept 30
    nop
    .endr
    blr
endproc f\n
.endr

# A leaf with data below the stack pointer.
.irp n, 6, 7
proc f\n
    std 3, -288(1)
    li 9, 7
    li 10, 11
    access stw, 3, 11
    access lwz, 3, 3
    ld 5, -288(1)
    add 3, 3, 5
    add 3, 3, 9
    add 3, 3, 10
    blr
endproc f\n
.endr

# No relocation describes this, so r2 stays where it is.
proc miss
    ld 4, -32768(2)
    blr
endproc miss
.data
cell: .long 0
END
has_insn before f0 'stw r3,.*\(r2\)'
survives before --passes=relax --keep=f7
not has_insn before.small f0 '\(r2\)|stdu'
not has_insn before.small f6 '\(r2\)|stdu'
has_insn before.small '__pleat_veneer_.*' 'stdu r1,-304'
[ "$(file_size before.stripped)" -le $(($(loaded_size before.stripped) + 8192)) ]

# r1 never holds half an address, even for one instruction.
assemble stacks <<'END'
.irp n, 0, 1, 2, 3, 4, 5, 6
proc f\n
    .rept 60
    nop
    .endr
    blr
endproc f\n
.endr
proc f7
    addis 5, 2, saved@toc@ha
    std 1, saved@toc@l(5)
    mr 6, 1
    li 9, 7
    li 12, 11
    addi 1, 1, -512
    addis 5, 2, saved@toc@ha
    ld 1, saved@toc@l(5)
    subf 3, 6, 1
    add 3, 3, 9
    add 3, 3, 12
    blr
endproc f7
.data
.balign 8
saved: .quad 0
END
has_insn stacks f7 'ld r1,.*\(r2\)'
survives stacks --passes=relax
not has_insn stacks.small '' 'addis r1,'

# r2 goes to the strings, if they are what the code names most.
build strings <<'END'
#define PRINT(i) printf("%u is " #i "\n", x + p[i]); printf(#i " of %u\n", p[i]); printf("%u: " #i, x); printf(#i "%u", x);
#define DEFINE(n) SUBJECT(n) { INNER8(PRINT) return x + n; }
REP8(DEFINE)
END
survives strings --passes=relax
has_insn strings f0 'addis r[3-9],r2'
not has_insn strings.small f0 'addis r[0-9]+,r2'

# Without RELRO nothing comes between them.
cc before.s "$programs/driver.c" -Wl,-z,norelro -o near
survives near --passes=relax
has_insn near.small f0 'stw r3,.*\(r2\)'

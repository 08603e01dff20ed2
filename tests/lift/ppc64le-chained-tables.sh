#!/bin/sh
# One table is the only way to the jump through the next, which is the proof of where it ends. An address inside a
# table that starts no other leaves the function rigid.
. "${0%/*}/../common.sh"

assemble before <<'END'
.macro switch table, shift
    rldicl 5, 3, 64 - \shift, 63
    sldi 5, 5, 2
    addis 6, 2, \table@toc@ha
    addi 6, 6, \table@toc@l
    lwax 5, 5, 6
    add 5, 5, 6
    mtctr 5
    bctr
.endm
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
proc f\n
    switch .Lfirst\n, 1
1:  nop
    addi 3, 3, 4
2:  switch .Lsecond\n, 2
3:  nop
    mix
4:  addi 3, 3, \n
    blr
endproc f\n
.pushsection .rodata
.Lfirst\n: .long 1b - .Lfirst\n, 2b - .Lfirst\n
.Lsecond\n: .long 3b - .Lsecond\n, 4b - .Lsecond\n
.popsection
.endr

proc miss
    addis 7, 2, (.Lwhole + 4)@toc@ha
    addi 7, 7, (.Lwhole + 4)@toc@l
    switch .Lwhole, 1
1:  nop
    mix
2:  addi 3, 3, 9
    blr
endproc miss
.section .rodata
.Lwhole: .long 1b - .Lwhole, 2b - .Lwhole
END
survives before -Oz
not is_rigid f0
has_insn before.small miss ' nop$'

#!/bin/sh
# A switch is understood although the compiler has outlined a part of it, unless its table depends on the path.
. "${0%/*}/../common.sh"

cat >program <<'END'
proc lookup
    movslq (%rcx,%rdx,4), %rdx
    add %rcx, %rdx
    ret
endproc lookup

.macro table name, n
.section .rodata
\name:
.irp i, 0, 1, 2, 3
    .long .Lcase\n\()_\i - \name
.endr
.text
.endm

.irp n, 0, 1, 2, 3, 4, 5, 6, 7
proc f\n
    mov %edi, %eax
    mov %edi, %edx
    and $3, %edx
    lea .Ltable\n(%rip), %rcx
.if TWO_TABLES
    test $4, %edi
    jz 1f
    lea .Lother\n(%rip), %rcx
    call lookup
    jmp 2f
.endif
1:  call lookup
2:  jmp *%rdx
.irp i, 0, 1, 2, 3
.Lcase\n\()_\i:
    add $\n * 4 + \i, %eax
    nop
    mix
    ret
.endr
endproc f\n
table .Ltable\n, \n
.if TWO_TABLES
table .Lother\n, \n
.endif
.endr
END
assemble before -Wa,--defsym,TWO_TABLES=0 <program
survives_both_levels before
not is_rigid f3
survives before --passes=relax

assemble two -Wa,--defsym,TWO_TABLES=1 <program
rewrite two after -Oz
same_behaviour two after
report 'any(.rigid[]; .reason == "jump table not understood")'

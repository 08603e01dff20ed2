#!/bin/sh
# A word that holds a distance to code stays right, whether it counts from itself or from the start of a table that is
# used in a way we do not know.
. "${0%/*}/../common.sh"

assemble before <<'END'
.irp n, 0, 1, 2, 3
proc f\n
    lea 4f(%rip), %rdx
    mov %edi, %eax
    and $1, %edi
    lea (%rdx,%rdi,4), %rsi
    movslq (%rsi), %rsi
    sub $1, %rsi
    lea 1(%rdx,%rsi), %rsi
    jmp *%rsi
1:  mix
2:  mix
    add $\n, %eax
    ret
endproc f\n
.section .rodata
4:  .long 1b - 4b, 2b - 4b
.text
.endr

.irp n, 4, 5, 6, 7
proc f\n
    lea 4f(%rip), %rdx
    mov %edi, %eax
    and $1, %edi
    lea (%rdx,%rdi,4), %rdx
    movslq (%rdx), %rsi
    add %rsi, %rdx
    jmp *%rdx
endproc f\n
proc even\n
    mix
    ret
endproc even\n
proc odd\n
    mix
    add $\n, %eax
    ret
endproc odd\n
.section .rodata
4:  .long even\n - ., odd\n - .
.text
.endr
END
for level in -Os -Oz; do
    rewrite before after $level
    same_behaviour before after
done
is_rigid f0

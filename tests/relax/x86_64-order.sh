#!/bin/sh
# Blocks, and at -Oz functions, move to where the jumps to them are short.
. "${0%/*}/../common.sh"

assemble before <<'END'
.macro filler
    .rept 6
    mix
    .endr
.endm
.irp n, 0, 1, 2, 3, 4, 5, 6
proc f\n
    mov %edi, %eax
    test $1, %edi
    jne 2f
    cmp $\n + 10, %edi
    jb 3f
    neg %eax
    jmp 1f
3:  filler
    ret
2:  add $\n + 3, %eax
1:  imul $\n + 5, %eax, %eax
    ret
endproc f\n
.endr

proc f7
    reserve 8
    call small
    release 8
    ret
endproc f7
proc small
    lea 3(%rdi), %eax
    jmp distant
endproc small
proc miss
    mov %edi, %eax
    filler
    ret
endproc miss
proc distant
    not %eax
    ret
endproc distant
END
has_long_jump() {
    "$triple-objdump" -d --disassemble="$2" "$1" | grep -Eq '	(e9|0f 8.) '
}
has_long_jump before f3
has_long_jump before small
survives before -Os --passes=relax
not has_long_jump before.small f3
survives before -Oz --passes=relax
not has_long_jump before.small small

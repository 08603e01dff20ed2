#!/bin/sh
# Each linker relaxes GOT sequences in its own way. The padding goes, and calls through the GOT become direct.
. "${0%/*}/../common.sh"

cat >subjects.s <<'END'
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
proc f\n
    reserve 8
    call *callee@GOTPCREL(%rip)
    mov callee@GOTPCREL(%rip), %rdx
    lea callee(%rip), %rdi
    sub callee@GOTPCREL(%rip), %rdi
    lea \n(%rax,%rdi), %edi
    call *%rdx
    mov %eax, %edi
    release 8
    jmp *callee@GOTPCREL(%rip)
endproc f\n
.endr
END
for name in bfd gold lld mold; do
    use_linker $name
    for flags in -pie -no-pie '-Wa,-mrelax-relocations=no'; do
        assemble before -B $name $flags <subjects.s
        survives before --passes=relax
        not has_insn before.small f3 'addr32|nop|(call|jmp) \*0x'
    done
done

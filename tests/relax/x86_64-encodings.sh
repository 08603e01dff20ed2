#!/bin/sh
# Instructions get shorter forms, unless a flag that those would change is read.
. "${0%/*}/../common.sh"

assemble before <<'END'
proc f0
    mov $0, %eax
    add $1, %edi
    cmp $0, %edi
    sete %al
    movabs $5, %rdx
    {disp32} add 4(%rsi), %eax
    add %edx, %eax
    mov %rax, %rcx
    .byte 0x66
    mov %fs:0x28, %rax
    mov %rax, %fs:0x28
    mov %fs:0x29, %al
    mov %al, %fs:0x29
    mov %rcx, %rax
    rep ret
endproc f0
.irp n, 1, 2, 3, 4, 5, 6, 7
proc f\n
    cmp $\n, %edi
    mov $0, %eax
    setb %al
    sub $9, %edi
    add $1, %edi
    adc %eax, %eax
    ret
endproc f\n
.endr
END
survives before --passes=relax --keep='f[2-7]'
for pattern in 'xor %eax,%eax' 'inc %edi' 'test %edi,%edi' 'mov .0x5,%edx'; do has_insn before.small f0 "$pattern"; done
not has_insn before.small f0 'rep|data16|addr32'
[ "$(grep -Ec 'mov (%fs:0x28,%rax|%rax,%fs:0x28|%fs:0x29,%al|%al,%fs:0x29)' disassembly)" = 4 ]
has_insn before.small f1 'mov .0x0,%eax'
has_insn before.small f1 'add .0x1,%edi'

# Assembler macros that the test programs share.

# MIX of case.h on %eax, in eleven instructions. It clobbers %ecx and the flags.
.macro mix
    mov %eax, %ecx
    shr $13, %ecx
    xor %ecx, %eax
    imul $0x9e3779b1, %eax, %eax
    mov %eax, %ecx
    shl $7, %ecx
    xor %ecx, %eax
    add $0x7f4a7c15, %eax
    mov %eax, %ecx
    shr $17, %ecx
    xor %ecx, %eax
.endm

# The bounds of a function without unwind data.
.macro fn name
    .globl \name
    .hidden \name
    .type \name, @function
\name:
.endm

.macro endfn name
    .size \name, . - \name
.endm

# The bounds of a function with unwind data.
.macro proc name
    fn \name
    .cfi_startproc
.endm

.macro endproc name
    .cfi_endproc
    endfn \name
.endm

.macro reserve size
    sub $\size, %rsp
    .cfi_adjust_cfa_offset \size
.endm

.macro release size
    add $\size, %rsp
    .cfi_adjust_cfa_offset -\size
.endm

.section .note.GNU-stack, "", @progbits
.previous

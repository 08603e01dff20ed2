# Assembler macros that the test programs share. ppc64.inc uses them too.

.ifndef ELFV1
    .abiversion 2
    .set TOC_SLOT, 24
.endif

# The bounds of a function without unwind data.
.macro fn name
    .globl \name
    .hidden \name
    .type \name, @function
.ifdef ELFV1
    .pushsection .opd, "aw"
    .balign 8
\name:
    .quad .L.\name, .TOC.@tocbase, 0
    .popsection
.L.\name:
.else
\name:
.L.\name:
    addis 2, 12, .TOC. - \name@ha
    addi 2, 2, .TOC. - \name@l
    .localentry \name, . - \name
.endif
.endm

.macro endfn name
    .size \name, . - .L.\name
.endm

# The bounds of a function with unwind data and a traceback table.
.macro proc name
    .cfi_startproc
    fn \name
.endm

.macro endproc name
    .long 0
    .byte 0, 0, 0, 0, 0, 0, 0, 0
    .cfi_endproc
    endfn \name
.endm

.macro prologue size=112
    mflr 0
    std 0, 16(1)
    stdu 1, -\size(1)
    .cfi_def_cfa_offset \size
    .cfi_offset lr, 16
.endm

.macro epilogue size=112
    addi 1, 1, \size
    .cfi_def_cfa_offset 0
    ld 0, 16(1)
    mtlr 0
    .cfi_restore lr
.endm

# Stirs r3 in eight instructions. It clobbers r9.
.macro mix
    srwi 9, 3, 13
    xor 3, 3, 9
    mulli 3, 3, 0x79b1
    slwi 9, 3, 7
    xor 3, 3, 9
    addi 3, 3, 0x7c15
    rotlwi 3, 3, 5
    xori 3, 3, 0x9e37
.endm

.section .note.GNU-stack, "", @progbits
.text

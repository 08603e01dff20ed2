// Assembler macros that the test programs share.

// MIX of case.h on w0, in nine instructions. It clobbers w1 and leaves the flags alone.
.macro mix
    eor w0, w0, w0, lsr 13
    mov w1, 0x79b1
    movk w1, 0x9e37, lsl 16
    mul w0, w0, w1
    eor w0, w0, w0, lsl 7
    mov w1, 0x7c15
    movk w1, 0x7f4a, lsl 16
    add w0, w0, w1
    eor w0, w0, w0, lsr 17
.endm

// The bounds of a function without unwind data.
.macro fn name
    .globl \name
    .hidden \name
    .type \name, %function
\name:
.endm

.macro endfn name
    .size \name, . - \name
.endm

// The bounds of a function with unwind data.
.macro proc name
    fn \name
    .cfi_startproc
.endm

.macro endproc name
    .cfi_endproc
    endfn \name
.endm

.macro prologue size=16
    stp x29, x30, [sp, -\size]!
    .cfi_def_cfa_offset \size
    .cfi_offset x29, -\size
    .cfi_offset x30, 8 - \size
    mov x29, sp
.endm

.macro epilogue size=16
    ldp x29, x30, [sp], \size
    .cfi_restore x29
    .cfi_restore x30
    .cfi_def_cfa_offset 0
.endm

.section .note.GNU-stack, "", %progbits
.previous

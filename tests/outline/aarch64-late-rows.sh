#!/bin/sh
# A compiler may say late that it has saved a register. A fragment that overwrites it is not called under the row before.
. "${0%/*}/../common.sh"

cat >subjects.s <<'END'
proc _fragment
    mov w21, w0
    b callee
endproc _fragment
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
proc f\n
    stp x29, x30, [sp, -32]!
    .cfi_def_cfa_offset 32
    .cfi_offset x29, -32
    .cfi_offset x30, -24
    str x21, [sp, 16]
    add w0, w0, 1 + \n
    EARLY
    eor w0, w0, w0, lsr 13
    LATE
    bl _fragment
    add w0, w0, w21, lsl \n
    ldr x21, [sp, 16]
    ldp x29, x30, [sp], 32
    .cfi_restore x21
    .cfi_restore x29
    .cfi_restore x30
    .cfi_def_cfa_offset 0
    ret
endproc f\n
.endr
END
sed 's/EARLY/.cfi_offset x21, -16/; /LATE/d' subjects.s | assemble early
outline early after -Oz
not has_insn after f3 'lsr #13'

sed 's/LATE/.cfi_offset x21, -16/; /EARLY/d' subjects.s | assemble late
outline late after -Oz
has_insn after f3 'lsr #13'

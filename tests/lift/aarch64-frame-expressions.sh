#!/bin/sh
# Unwind rules that are expressions, and remembered states, survive with the code that they describe.
. "${0%/*}/../common.sh"

cat >depth.c <<'END'
#include <execinfo.h>
#include <stdlib.h>
#include <string.h>
unsigned unwinds(unsigned x) {
    void *frames[16];
    int count = backtrace(frames, 16);
    if (count < 4 || !strstr(*backtrace_symbols(&frames[count - 2], 1), "__libc_start_main")) abort();
    return x;
}
END
assemble before depth.c <<'END'
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
proc f\n
    stp x29, x30, [sp, -16]!
    .cfi_escape 0x0f, 2, 0x8f, 16 // CFA = sp + 16
    .cfi_escape 0x10, 29, 2, 0x8f, 0 // x29 is at sp
    .cfi_escape 0x10, 30, 2, 0x8f, 8 // x30 is at sp + 8
    tbz w0, 0, 1f
    .cfi_remember_state
    ldp x29, x30, [sp], 16
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
    mix
    ret
1:  .cfi_restore_state
    mix
    bl unwinds
    mix
    bl unwinds
    add w0, w0, \n
    ldp x29, x30, [sp], 16
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
    ret
endproc f\n
.endr
END
for level in -Os -Oz; do
    rewrite before after $level
    same_behaviour before after
done

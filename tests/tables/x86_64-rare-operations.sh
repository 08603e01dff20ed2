#!/bin/sh
# Unwind data that no compiler writes: a row at a given address, a restore of what GNU as has put in the CIE, and an
# expression that reads the program counter or holds an address.
. "${0%/*}/../debug.sh"

cat >rare.s <<'END'
.include "x86_64.inc"
proc restores
    .cfi_def_cfa_offset 16
    .cfi_offset %r14, -16
    pop %r14
    .cfi_def_cfa_offset 8
    .cfi_restore %r14
    ret
endproc restores
.section .code, "ax"
proc counts
    .cfi_escape 0x16, 16, 2, 0x80, 1 # DW_CFA_val_expression %rip, %rip + 1
    nop
    ret
endproc counts
proc counts_too
    .cfi_escape 0x16, 16, 3, 0x92, 16, 1 # The same with DW_OP_bregx
    nop
    ret
endproc counts_too
proc looks_alike
    .cfi_escape 0x16, 3, 7, 0x08, 0x80, 0x08, 0x03, 0x22, 0x23, 0 # Constants like DW_OP_breg16 and DW_OP_addr
    nop
    ret
endproc looks_alike
END
cat >located.s <<'END'
.include "x86_64.inc"
fn located
    push %r15
1:  pop %r15
2:  ret
3:
endfn located

.section .eh_frame, "a", @unwind
4:  .long 5f - . - 4, 0
    .byte 1, 'z', 'R', 0, 1, 0x78, 16, 1, 0x1b, 0x0c, 7, 8, 0x90, 1, 0, 0
5:  .long 6f - . - 4, . - 4b, located - ., 3b - located
    .byte 0, 1      # DW_CFA_set_loc
    .long 1b - .
    .byte 0x0e, 16, 0x8f, 2, 1
    .long 2b - .
    .byte 0x0e, 8, 0xcf
    .balign 4, 0
6:
END
sample before rare.s located.s -Wa,--noexecstack
survives before --keep=restores --keep=located
is_rigid counts
is_rigid counts_too
not is_rigid looks_alike

# rules NAME OFFSET: those of the last row that starts at or before that place in the function.
rules() {
    limit=$(printf %016x $((0x$(code_address before.small "$1") + $2)))
    "$DWARFDUMP" --eh-frame before.small | sed -n 's/^ *0x\([0-9a-f]*\): CFA/\1 CFA/p' |
        while read -r address row; do printf '%016x %s\n' "0x$address" "$row"; done |
        awk -v limit="x$limit" '"x" $1 <= limit { $1 = ""; row = $0 } END { print row }'
}
[ "$(rules restores 0)" = ' CFA=RSP+16: R14=[CFA-16], RIP=[CFA-8]' ]
[ "$(rules restores 2)" = ' CFA=RSP+8: RIP=[CFA-8]' ]
[ "$(rules located 2)" = ' CFA=RSP+16: R15=[CFA-16], RIP=[CFA-8]' ]
[ "$(rules located 4)" = ' CFA=RSP+8: RIP=[CFA-8]' ]

# The address would go stale.
sed 's/^    .byte 0x0e, 8, 0xcf/&, 0x16, 3, 11, 0x30, 0x03; .quad located; .byte 0x22/' located.s >addressed.s
sample addressed addressed.s -no-pie -Wa,--noexecstack
refuses addressed 'unwind rule holds an address'

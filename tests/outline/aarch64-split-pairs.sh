#!/bin/sh
# The halves of an address may end up in different functions, with enough GOT slots to fill several pages.
. "${0%/*}/../common.sh"

{
    for i in $(seq 600); do echo ".data; .globl cell$i; cell$i: .word $i"; done
    echo .text
    for n in 0 1 2 3 4 5 6 7; do
        echo ".globl f$n; .type f$n, %function; f$n: .cfi_startproc; prologue"
        for i in $(seq $((n + 1)) 4 600); do
            echo "adrp x2, :got:cell$i; mix; ldr x2, [x2, :got_lo12:cell$i]; ldr w2, [x2]; add w0, w0, w2"
        done
        echo "epilogue; ret; endproc f$n"
    done
} | assemble before
survives_both_levels before

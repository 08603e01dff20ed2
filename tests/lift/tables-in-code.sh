#!/bin/sh
# Data among the code keeps the low bits of its address, by which a loop may find its end, and its neighbours.
. "${0%/*}/../common.sh"

{
    echo .text
    for n in 0 1 2 3 4 5 6 7; do
        echo ".type spare$n, %function; spare$n: .rept $((9 * n + 3)); nop; .endr; .size spare$n, . - spare$n"
        echo ".balign 256; .quad 0, 0, 0, 0, 0, 0, 0, 0"
        echo ".globl table$n; .hidden table$n; .type table$n, %object; table$n: .fill 48, 4, $n + 7; .size table$n, 192"
        echo ".type after$n, %object; after$n: .long 1000 + $n; .size after$n, 4"
    done
    echo '.section .note.GNU-stack, "", %progbits'
} >tables.s
build before tables.s <<'END'
#define DEFINE(n) extern const uint32_t table##n[] __attribute__((visibility("hidden"))); SUBJECT(n) { \
    const uint32_t *volatile at = table##n; \
    do x = x * 3 + *at++; while ((uintptr_t)at % 256); \
    MIX(x); return x + *at; }
REP8(DEFINE)
END
survives_both_levels before

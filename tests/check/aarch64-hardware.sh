#!/bin/sh
# The check catches what only some CPUs would: a sequence of erratum 843419, and a lost landing pad.
. "${0%/*}/../common.sh"
. "$tests/check/plant.inc"

# Wherever this lands, one of its sequences starts in the last two words of a page.
cat >page.s <<'END'
    .type sequences, %function
sequences:
    .rept 2100
    adrp x0, word
    str x1, [sp]
    ldr x2, [x0, :lo12:word]
    .endr
    ret
    .size sequences, . - sequences
    .data
    .balign 8
word:
    .quad 0
END
sample errata page.s -mno-fix-cortex-a53-843419
"$BUILD/tests/check/plant" output nothing errata
is_caught output errata errata 'a CPU would run it wrongly'

sample guarded -mbranch-protection=bti -Wl,-z,force-bti 2>/dev/null
"$BUILD/tests/check/plant" output nothing guarded
is_caught output landing guarded 'lost its landing pad'

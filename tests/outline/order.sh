#!/bin/sh
# Independent instructions match in any order, but accesses to memory keep theirs.
. "${0%/*}/../common.sh"

cat >subjects.c <<'END'
#define FIRST(n, a, b, c, d) SUBJECT(n) { DIFFER(n); p[a] = x; p[b] = p[1]; p[c] = p[0] + 1; p[d] = p[2]; DIFFER(n); \
    return callee(x) + p[0] + 3 * p[1] + 5 * p[2] + 7 * p[3]; }
FIRST(0, 0, 1, 2, 3) FIRST(1, 1, 0, 2, 3) FIRST(2, 2, 1, 0, 3) FIRST(3, 3, 1, 2, 0)
FIRST(4, 0, 2, 1, 3) FIRST(5, 0, 3, 2, 1) FIRST(6, 0, 1, 3, 2) FIRST(7, 1, 2, 3, 0)
END
build stores <subjects.c
outline stores after -Oz

[ "$TARGET" = aarch64 ] || exit 0
subject() {
    printf '.globl f%s\n.type f%s, %%function\nf%s:\n' "$1" "$1" "$1"
    printf '%s\n' 'stp x29, x30, [sp, #-16]!' "add w0, w0, #$1"
    shift
    for i; do echo "eor w$i, w0, #$((1 << i))"; done
    printf '%s\n' 'bl sum' 'ldp x29, x30, [sp], #16' ret
}
{
    subject 0 1 2 3 4 && subject 1 2 1 4 3 && subject 2 3 4 1 2 && subject 3 4 3 2 1
    subject 4 1 3 2 4 && subject 5 2 4 1 3 && subject 6 3 1 4 2 && subject 7 4 2 3 1
    printf '%s\n' '.type sum, %function' sum: 'madd w0, w1, w2, w3' 'add w0, w0, w4' ret
} | assemble shuffled
outline shuffled after -Oz
not has_insn after 'f[0-7]' ' eor '

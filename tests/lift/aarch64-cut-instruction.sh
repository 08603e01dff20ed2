#!/bin/sh
# A function whose size ends within an instruction stays whole.
. "${0%/*}/../common.sh"

cat >odd.s <<'END'
    .text
    .globl checked
    .type checked, %function
checked:
    cbz w0, 1f
    ret
1:  brk 0
    .size checked, . - checked - 3
    .section .note.GNU-stack, ""
END
cat >main.c <<'END'
int checked(int);
int unused(int x) { return x * 77 + x / 13; }
int main(int argc, char **argv) { return checked(argc) != 1; }
END
cc main.c odd.s -o program
survives_both_levels program
is_rigid checked

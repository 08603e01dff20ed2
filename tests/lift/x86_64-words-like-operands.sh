#!/bin/sh
# Addresses among the code follow their targets, even where the bytes before them make one look like an operand.
. "${0%/*}/../common.sh"

cat >words.s <<'END'
    .text
    .globl words
    .type words, @object
words:
    .byte 0x90, 0x80, 0x3c, 0x25 # With the next five bytes, cmpb $N, one
    .long one, two
    .size words, . - words
    .section .note.GNU-stack, ""
END
cat >main.c <<'END'
extern const unsigned words[3];
int unused(int x) { return x * 77 + x / 13; }
int one(void) { return 1; }
int two(void) { return 2; }
int main(void) { return words[1] != (unsigned long)one || words[2] != (unsigned long)two; }
END
cc -no-pie -fno-PIE main.c words.s -o program
survives_both_levels program

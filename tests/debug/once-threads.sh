#!/bin/sh
# The debug information of a program with many functions is true, and the same for any number of threads.
. "${0%/*}/../debug.sh"

{
    echo 'volatile int v; __attribute__((noipa)) int g(int x) { return v += x; }'
    seq 600 | sed 's/.*/int f&(int a, int b) { int c = g(a + &); v *= 9; v ^= v >> 3; return g(b) + a * c; }/'
    echo 'int main(void) { return f1(1, 2) == f600(3, 4); }'
} >many.c
cc -g -O1 -rdynamic many.c -o before
stays_true before -Oz -j1 --skip-pass=merge
optimize -Oz -j5 --skip-pass=merge before -o again
cmp before.small again

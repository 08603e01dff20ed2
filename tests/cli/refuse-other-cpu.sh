#!/bin/sh
# Programs for another CPU, and 32-bit ones, are refused.
. "${0%/*}/../common.sh"

need "$CLANG" "$LLD"
echo 'void _start(void) { for (;;) _start(); }' >start.c
for cpu in riscv64 armv7; do
    "$CLANG" --target=$cpu-linux-gnu -c start.c
    "$LLD" --emit-relocs start.o -o $cpu
done
refuses riscv64 'CPU|machine|architecture'
refuses armv7 '32-bit'

#!/bin/sh
# GCC and Clang at each level, and with link-time optimization.
. "${0%/*}/../common.sh"

for level in -O0 -Og -O1 -O3 -Os -flto; do
    sample "gcc$level" $level
    survives "gcc$level" -Oz
done
for level in -O0 -O2 -Os -Oz; do
    clang "$programs/sample.c" $level -o "clang$level"
    survives "clang$level" -Oz
done

#!/bin/sh
# At every instruction, and in every frame, a variable is true or optimized out, though prologues are shared and
# registers renamed.
. "${0%/*}/../debug.sh"
. "$tests/debug/values.inc"

cc -g -no-pie "$debuggee" -o before
keeps_values before 80 -Oz --skip-pass=merge
report '.passes[] | select(.name == "frames") | .changes > 0'

full_matrix || exit 0
for compiler in 'cc -Os' 'cc -O2 -fno-omit-frame-pointer' 'clang -O2' 'clang -Os'; do
    $compiler -g -no-pie "$debuggee" -o before
    keeps_values before 70 -Os
    keeps_values before 50 -Oz
done

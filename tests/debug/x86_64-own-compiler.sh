#!/bin/sh
# The DWARF of the GCC that builds pleat, which is newer than the cross compilers.
. "${0%/*}/../debug.sh"
. "$tests/debug/values.inc"

[ "$(uname -m)" = x86_64 ] || skip "gcc compiles for another CPU"
compile gcc -g3 -no-pie "$debuggee" -o before
keeps_values before 80 -Oz --skip-pass=merge

compile g++ -g -flto "$programs/sample.cc" -o before
stays_true before -Oz

compile gcc -g -gvariable-location-views=incompat5 "$debuggee" -o before
shrink before after -Oz
limited "$DWARFDUMP" --debug-loclists after | grep -q DW_OP_reg

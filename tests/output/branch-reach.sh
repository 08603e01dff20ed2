#!/bin/sh
# Calls that no longer reach their targets go through veneers, and exceptions still pass.
. "${0%/*}/../common.sh"

[ "$TARGET" != x86_64 ] || skip "every call reaches"
cxx "$programs/sample.cc" -static -o before
survives before -Oz
not has_symbol before.small '__pleat_veneer_.*'
for level in -Os -Oz; do
    survives before $level --branch-reach=131072
    has_symbol before.small '__pleat_veneer_[0-9]*'
done

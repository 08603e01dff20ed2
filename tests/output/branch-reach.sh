#!/bin/sh
# Calls that no longer reach their targets go through veneers, and exceptions still pass.
. "${0%/*}/../common.sh"

[ "$TARGET" != x86_64 ] || skip "every call reaches"
sample_cxx before -static
survives before -Oz
veneers() {
    symbols before.small | grep -c __pleat_veneer_ || true
}
for_errata=$(veneers)
for level in -Os -Oz; do
    survives before $level --branch-reach=131072
    [ "$(veneers)" -gt $((for_errata + 10)) ]
done

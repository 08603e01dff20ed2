#!/bin/sh
# Each compiler's DWARF, in each version, is rewritten into the same kind.
. "${0%/*}/../debug.sh"

for driver in cc clang; do
    for version in 5 4 $(full_matrix && echo 3 2); do
        $driver -gdwarf-"$version" "$programs/sample.c" -o before
        stays_true before -Oz
        readelf --debug-dump=info before.small | grep -q "Version: *$version"
    done
done

# Without call sites, LLVM's verifier can judge all of what GCC writes.
cc -gdwarf-4 -gstrict-dwarf "$programs/sample.c" -o before
stays_true before -Oz
not grep -q call_site entries

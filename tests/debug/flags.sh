#!/bin/sh
# The ways in which compilers and linkers arrange debug information.
. "${0%/*}/../debug.sh"

try() {
    "$@" -o before
    stays_true before -Oz
}

try cc -g3 -ffunction-sections -Wl,--gc-sections "$programs/sample.c"
readelf --debug-dump=macro before.small | grep -q __STDC_VERSION__
try cc -g -flto "$programs/sample.c"
try cxx -g -gdwarf-4 -fdebug-types-section "$programs/sample.cc"
has_section before.small .debug_types

# An offset into the line table that pleat does not know would go stale.
try clang -g -mllvm -emit-func-debug-line-table-offsets "$programs/sample.c"
"$DWARFDUMP" before | grep -q stmt_sequence
"$DWARFDUMP" before.small | not grep stmt_sequence

if full_matrix; then
    try cc -g -O0 "$programs/sample.c"
    try cc -g -gdwarf64 "$programs/sample.c"
    try cc -g -static -freorder-blocks-and-partition "$programs/sample.c"
    try clangxx -g -fdebug-types-section -ffunction-sections -Wl,--gc-sections "$programs/sample.cc"
    for name in lld mold; do
        has_linker $name || continue
        use_linker $name
        try clang -g -B $name -ffunction-sections -Wl,--gc-sections "$programs/sample.c"
    done
fi

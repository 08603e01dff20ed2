#!/bin/sh
# A static PIE relocates itself, from tables that it finds through linker-defined symbols.
. "${0%/*}/../common.sh"

[ -f "$("$triple-gcc" -print-file-name=rcrt1.o)" ] || skip "the C library has no static PIE support"
for name in bfd lld; do
    use_linker $name
    sample $name-program -B $name -static-pie
    survives $name-program -Oz
done

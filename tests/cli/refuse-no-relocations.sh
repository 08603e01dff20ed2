#!/bin/sh
# A file linked without --emit-relocs, or stripped since, is refused with the remedy.
. "${0%/*}/../common.sh"

"$triple-gcc" -O2 -I"$tests/cases" "$programs/sample.c" -o plain
refuses plain 'emit-relocs'
"$triple-gcc" -O2 -I"$tests/cases" "$programs/sample.c" -static -o static
refuses static 'emit-relocs'

sample before
strip -o stripped before
refuses stripped 'strip'

#!/bin/sh
# The smallest programs: an empty main linked statically, and one with no C library, where little or nothing is saved.
. "${0%/*}/../common.sh"

echo 'int main(void) { return 0; }' >empty.c
cc empty.c -static -o static
survives static -Oz

cc empty.c -o dynamic
rewrite dynamic after -Oz
same_behaviour dynamic after

echo 'int word = 1; int get(void) { return 4; }' | cc -xc - -shared -nostdlib -o library.so
echo 'int data = 1, *pointer = &data;' | cc -xc - -shared -nostdlib -o data.so
for file in library.so data.so; do
    # With nothing to relocate, a file may look as if it was linked without --emit-relocs.
    if "$PLEAT" $file -o after; then rewrite $file after; else refuses $file emit-relocs; fi
done

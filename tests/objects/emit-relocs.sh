#!/bin/sh
# --emit-relocs keeps relocations that are as true as a linker's: pleat can lift its own output again by them.
. "${0%/*}/../objects.sh"

try() {
    "$@" -o before
    shrink before plain -Oz
    not has_section plain .rela.text
    shrink before kept -Oz --emit-relocs
    has_section kept .rela.text
    same_behaviour before kept

    # On PowerPC, relocations count from the linker's TOC pointer, which must then stay.
    readelf -x .text plain | grep '^  0x' >code
    [ "${TARGET#ppc64}" != "$TARGET" ] || readelf -x .text kept | grep '^  0x' | diff code -

    # The second run moves everything, with the help of the new relocations alone.
    objcopy -R .note.pleat kept unmarked
    rewrite unmarked twice --passes=none
    same_behaviour before twice
}

try cc -g -no-pie "$programs/sample.c"
try cxx "$programs/sample.cc"
if full_matrix; then try cc -static "$programs/sample.c"; fi

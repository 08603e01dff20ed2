#!/bin/sh
# What an object file says to the linker stays true: its unwind data leaves room for that of later files, and Clang's
# counts of calls name the same functions.
. "${0%/*}/../objects.sh"

{
    clang -S -fPIC "$programs/sample.c" -o -
    echo '.cg_profile main, printf, 100'
} >before.s
clang -c before.s
shrink_object before.o after.o -Oz
links_everywhere cc before.o after.o
readelf --debug-dump=frames after.o | not grep "ZERO terminator"
readelf -r after.o | sed -n '/call-graph-profile/,/^$/p' | awk '/NONE/ { printf "%s ", $5 }' >named
[ "$(cat named)" = 'main printf ' ]

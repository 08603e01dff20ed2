#!/bin/sh
# With -mharden-sls, a section ends in the barriers after its last return or jump. They stay, and lead nowhere.
. "${0%/*}/../objects.sh"

for compiler in cc clang; do
    $compiler -mharden-sls=all -c "$programs/sample.c" -o before.o
    rewrite before.o after.o -Oz
    report '.after.loaded < .before.loaded'
    [ "$(disassemble after.o | grep -c ' dsb ')" = "$(disassemble before.o | grep -c ' dsb ')" ]
    links_everywhere cc before.o after.o
done

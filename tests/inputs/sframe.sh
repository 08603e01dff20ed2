#!/bin/sh
# .sframe is written anew, and says at each of its entries what .eh_frame says there.
. "${0%/*}/../common.sh"

case $TARGET in
x86_64) columns='rsp rbp' ;;
aarch64) columns='sp x29' ;;
*) skip "SFrame is not defined for this CPU" ;;
esac

# agrees OBJDUMP FILE: prints the share of .eh_frame's rows, in percent, at which .sframe has an entry.
agrees() {
    "$1" --dwarf=frames-interp "$2" >rows
    "$1" --sframe "$2" | sed 's/\[s\]//' >entries
    awk -v columns="$columns" -f "$programs/sframe.awk" rows entries
}

# check OBJDUMP PROGRAM LEVEL
check() {
    survives "$2" "$3"
    share=$(agrees "$1" "$2.small")
    [ "$share" -ge 70 ]
    size=$(sections "$2.small" | awk '$1 == ".sframe" { print "0x" $5 }')
    [ "$(segments "$2.small" | awk '$1 == "GNU_SFRAME" { print $5 }')" = "$size" ]
}

sample before -Wa,--gsframe
check "$triple-objdump" before -Oz

if [ "$TARGET" = "$(uname -m)" ]; then
    compile g++ "$programs/sample.cc" -Wa,--gsframe -fno-omit-frame-pointer -o latest
    check "$(gcc -print-prog-name=objdump)" latest -Os
fi

# A table for a little of the program stays little.
cc -c -Wa,--gsframe "$programs/driver.c"
seq 0 7 | sed 's/.*/SUBJECT(&) { u64 a = callee(x), b = callee(a); return callee(a * & + b) + x + a + b; }/' >partial.c
cc -include driver.h partial.c driver.o -o partial
survives partial -Os
share=$(agrees "$triple-objdump" partial.small)
[ "$share" -gt 0 ]
[ "$share" -lt 60 ]

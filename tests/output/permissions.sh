#!/bin/sh
# No segment is both writable and executable, the stack stays as it was, and separate code stays separate.
. "${0%/*}/../common.sh"

executable_sections() {
    readelf -l "$1" | awk '$2 ~ /^0x/ { code[n++] = $1 == "LOAD" && / E / } $1 ~ /^[0-9]+$/ && code[$1 + 0]'
}
sample before -Wl,-z,separate-code
shrink before after
segments after >table
not grep 'RWE' table
[ "$(grep GNU_STACK table)" = "$(segments before | grep GNU_STACK)" ]
[ "$(awk '$1 == "LOAD" { print $NF }' table | sort -u)" = "$(segments before | awk '$1 == "LOAD" { print $NF }' | sort -u)" ]
executable_sections after >code
grep -q '\.text' code
not grep -E 'rodata|eh_frame|dynsym' code

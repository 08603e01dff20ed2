#!/bin/sh
# The mask table agrees with objdump and Capstone on the C and C++ libraries and on random words, and knows nearly
# all of the former.
. "${0%/*}/../common.sh"

helpers=$BUILD/tests/decoders
case $TARGET in
aarch64) machine='-m aarch64' ;;
ppc64le) machine='-m powerpc:common64 -EL -M power10,raw' ;;
ppc64) machine='-m powerpc:common64 -EB -M power10,raw' ;;
*) skip "a library decodes this CPU" ;;
esac

compare() {
    "$helpers/words" "$@" >code
    # shellcheck disable=SC2086
    "$triple-objdump" -D -z --no-show-raw-insn -b binary $machine code >listing
    "$helpers/compare" "$TARGET" code <listing >counts
    read -r listed unknown <counts
}

compare 1 0 "/usr/$triple/lib/libc.so.6" "/usr/$triple/lib/libm.so.6" "/usr/$triple/lib/libstdc++.so.6"
[ "$listed" -gt 100000 ]
[ $((unknown * 100)) -lt "$listed" ]

compare 1 300000
[ $((listed - unknown)) -gt 50000 ]

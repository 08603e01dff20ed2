#!/bin/sh
# Instructions read and write no more than the mask table says, when they really run, and leave the values that
# passes expect.
. "${0%/*}/../common.sh"

helpers=$BUILD/tests/decoders
case $TARGET in
aarch64) folder=aarch64 cpu=max,pauth-impdef=on ;;
ppc64le) folder=ppc64 cpu=power10 ;;
*) skip "there is no table, or ppc64le tests the same one" ;;
esac

top=$tests/..
# Debian's cross compilers are too old for pleat's own sources.
clang -std=gnu23 -static -D_GNU_SOURCE -fno-stack-protector -I"$top/src" -I"$top/arch" -idirafter /usr/include -o effects \
    "$tests/decoders/effects.c" "$tests/decoders/execute-$TARGET.s" "$top/arch/$folder/decode.c" "$top/arch/$folder/evaluate.c"

step=20
if full_matrix; then step=1; fi
"$helpers/words" 1 0 "/usr/$triple/lib/libc.so.6" "/usr/$triple/lib/libm.so.6" >library-code
"$helpers/words" 2 $((800000 / step)) >random-code
emulate -cpu "$cpu" ./effects "$step" <library-code >count
[ "$(cat count)" -gt 1000 ]
emulate -cpu "$cpu" ./effects 1 <random-code >count
[ "$(cat count)" -gt 5000 ]

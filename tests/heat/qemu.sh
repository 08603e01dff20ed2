#!/bin/sh
# The QEMU plugin's profile decides which of two like functions is spared. Runs add up, and another build is refused.
. "${0%/*}/../common.sh"
. "$tests/heat/profiled.inc"

need gcc
gcc -O2 -shared -fPIC "$tests/../contrib/qemu-profile.c" -o plugin.so
build_sides before
for side in left right; do
    emulate -plugin ./plugin.so,out=$side.profile ./before $side 1000
    spares $side $side.profile
done
spares left left.profile -Oz
reads_the_same left.profile

outline_by left.profile --heat=0
[ -z "$(sides_with_repeat local)" ]

emulate -plugin ./plugin.so,out=left.profile ./before right 1000
outline_by left.profile
[ "$(sides_with_repeat local | wc -l)" = 2 ]

build_sides rebuilt -O1
rejects rebuilt right.profile 'does not fit: line [0-9]+'

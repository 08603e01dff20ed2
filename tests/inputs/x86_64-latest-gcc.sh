#!/bin/sh
# The machine's own GCC and binutils, which are much newer than the cross compilers.
. "${0%/*}/../common.sh"

[ "$(uname -m)" = x86_64 ] || skip "gcc builds for another CPU"

# works COMPILER SOURCE FLAG...
works() {
    compiler=$1 source=$2
    shift 2
    compile "$compiler" "$programs/$source" "$@" -o before
    survives before "$level"
}

level=-Os
works gcc sample.c -O3 -g -march=x86-64-v2
works g++ sample.cc -g -flto
level=-Oz
works gcc sample.c -O0
works gcc sample.c -Oz -flto -Wl,--rosegment
works gcc sample.c -fhardened
works gcc sample.c -fno-plt -fno-pie -no-pie
works gcc sample.c -fPIC -mtls-dialect=gnu2 -static-pie -Wl,-z,pack-relative-relocs
if full_matrix; then works g++ sample.cc -static; fi

# The loader may rewrite the PLT entry at the address that a relocation gives it.
works gcc sample.c -no-pie -Wl,-z,mark-plt
readelf -r before.small | awk '/JUMP_SLOT/ { sub("^0*", "", $1); print $NF, $1 }' >marks
disassemble before.small '.*plt.*' >entries
[ -s marks ]
while read -r entry slot; do grep -q "^$entry jmp .* # $slot " entries; done <marks

#!/bin/sh
# A GOT slot that relax made needless goes, with its relocation. One that another file may fill stays.
. "${0%/*}/../common.sh"

cat >before.c <<'END'
#include "case.h"
#define DEFINE(n) int global##n = n;
#define USE(n) + global##n
REP8(DEFINE)
extern char **environ;
int main(void) { printf("%d %d\n", 0 REP8(USE), environ != NULL); }
END
got_size() {
    section_bytes "$1" "\$1 == \".got\""
}
use_linker lld
for flags in -pie -no-pie -static -static-pie '-B lld -Wl,-z,pack-relative-relocs,--no-relax'; do
    # shellcheck disable=SC2086 # One choice is two flags.
    cc -fPIC $flags before.c -o before
    survives before --passes=relax,prune
    [ "$(detail prune 'GOT slot')" -ge 8 ]
    [ "$(got_size before.small)" -le $(($(got_size before) - 64)) ]
done

#!/bin/sh
# Each name of a function that was folded or shrunk still says where its local entry is, so r2 is right through both.
. "${0%/*}/../common.sh"

cat >library.c <<'END'
#include "case.h"
static uint32_t total;
#define DEFINE(n) \
    static OPAQUE uint32_t own##n(uint32_t x) { MIX(x); MIX(x); return total += x; } \
    uint32_t alias##n(uint32_t) __attribute__((alias("own" #n))); \
    uint32_t direct##n(uint32_t x) { return own##n(x) + total; }
REP8(DEFINE)
END
cc -shared -fPIC library.c -o liboriginal.so -Wl,-soname,libtwins.so
build client liboriginal.so -Wl,-rpath,. <<'END'
#define DEFINE(n) uint32_t alias##n(uint32_t), direct##n(uint32_t); SUBJECT(n) { return alias##n(x) ^ direct##n(x); }
REP8(DEFINE)
END
cp liboriginal.so libtwins.so
run ./client >expected
shrink liboriginal.so libtwins.so -Oz
report '[.passes[] | select(.name == "fold") | .changes] | add >= 7'
run ./client | diff expected -

# The names at one address agree.
readelf -s libtwins.so | awk '$NF ~ /^(own|alias)[0-7]$/ { print $2, /localentry/ ? $8 : 0 }' | sort -u >entries
[ -s entries ]
[ -z "$(cut -d ' ' -f 1 entries | uniq -d)" ]

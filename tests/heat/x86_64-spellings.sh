#!/bin/sh
# A shorter and slower spelling goes where code runs once, and into a loop only at -Oz.
. "${0%/*}/../common.sh"

cat >before.c <<'END'
#include "case.h"
volatile int trips = 3;
OPAQUE long next(long x, long y) { return x * y + trips; }
OPAQUE long once(long x) { return next(next(x, x), -7) + 1; }
OPAQUE long looping(long x) { for (int i = trips; i; i--) for (int j = trips; j; j--) x = next(x, -7); return x; }
int main(void) { printf("%ld %ld\n", once(1), looping(2)); }
END
cc -fno-omit-frame-pointer before.c -o before
survives before --passes=relax
has_insn before.small once 'push .0xf*9$'
has_insn before.small looping 'mov .0xf*9,'
survives before --passes=relax -Oz
has_insn before.small looping 'push .0xf*9$'

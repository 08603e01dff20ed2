#!/bin/sh
# Stack protectors, stack probes and checked library calls.
. "${0%/*}/../common.sh"

sample before -fstack-protector-all -fstack-clash-protection -D_FORTIFY_SOURCE=2
survives_both_levels before

cat >overrun.c <<'END'
#include "case.h"
#define DEFINE(n) OPAQUE void fill##n(int length) { volatile char b[16 + 16 * n]; while (length--) b[length] = 1; }
REP8(DEFINE)
int main(int argc, char **argv) { fill3(argc > 1 ? 80 : 64); }
END
cc overrun.c -fstack-protector-all -o overrun
shrink overrun after -Oz
run ./after
run ./after too-far 2>stderr || true
grep -q 'stack smashing' stderr

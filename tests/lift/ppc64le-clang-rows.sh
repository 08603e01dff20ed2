#!/bin/sh
# Clang's rows are false in parts of each prologue and epilogue. Ours are true at every instruction.
. "${0%/*}/../common.sh"

cat >subjects.c <<'END'
#include "driver.h"
#define DEFINE(n) SUBJECT(n) { uint32_t a = p[n], b = p[9]; MIX(x); x = callee(x) + a; MIX(x); return callee(x) + b; }
REP8(DEFINE)
END
clang -Oz -c subjects.c
cc subjects.o "$programs/every-instruction.c" -no-pie -o before
disassemble before 'f[0-7]' >addresses
not run ./before <addresses
rewrite before after --passes=relax
disassemble after 'f[0-7]' >addresses
run ./after <addresses >stops
[ "$(cat stops)" -gt 200 ]

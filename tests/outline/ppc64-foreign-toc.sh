#!/bin/sh
# ELFv1 loads the callee's r2 just before a call through a pointer. The load stays there, with or without unwind rows.
. "${0%/*}/../common.sh"

build before -fno-asynchronous-unwind-tables <<'END'
static int (*volatile print)(const char *, ...) = printf;
#define DEFINE(n) SUBJECT(n) { MIX(x); return print("%u %u\n", x, p[1]) + n; }
REP8(DEFINE)
END
survives before -Oz --passes=outline,relax
is_outlined before.small f3
disassemble before.small 'f[0-7]' | grep -B 1 ' bctrl$' >calls
[ "$(grep -c ' ld r2,8(' calls)" = 8 ]

#!/bin/sh
# libitm has a setjmp and a longjmp of its own. Its longjmp has true unwind rows, and passes the result on untouched.
. "${0%/*}/../common.sh"

cat >subjects.c <<'END'
static uint32_t total;
#define DEFINE(n) SUBJECT(n) { \
    uint32_t y = *p + n; \
    __transaction_atomic { total += x * 7 + y; MIX(total); if (x & 1) __transaction_cancel; total *= 3; } \
    return total + y; }
REP8(DEFINE)
END
for library in -litm -l:libitm.a; do
    build before -fgnu-tm $library <subjects.c
    survives before -Oz
done

#!/bin/sh
# Without unwind rows, code that merged functions share may still keep its variables below the stack pointer.
. "${0%/*}/../common.sh"

build before -O0 -fno-asynchronous-unwind-tables <<'END'
#define LOOP(store) uint32_t a = 3, b = 5, x; for (int i = 0; i < 16; i++) { x = a * b + i; MIX(x); store; }
#define DEFINE(n) \
    static uint32_t table##n[16]; \
    static void fill##n(void) { LOOP(table##n[i] = x) } \
    static void stir##n(void) { LOOP(table##n[i] += callee(x) << n) } \
    SUBJECT(n) { fill##n(); stir##n(); return table##n[x % 16]; }
REP8(DEFINE)
END
survives before -Oz
[ "$(jq '[.passes[] | select(.name == "merge") | .changes] | add' report.json)" -gt 0 ]

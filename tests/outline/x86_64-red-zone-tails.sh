#!/bin/sh
# Without unwind rows, code that merged functions share may still keep its variables below the stack pointer.
. "${0%/*}/../common.sh"

build before -O0 -fno-asynchronous-unwind-tables <<'END'
#define DEFINE(n) \
    static uint32_t table##n[16]; \
    static void fill##n(void) { uint32_t a = 3, b = 5, x; for (int i = 0; i < 16; i++) { x = a * b + i; MIX(x); table##n[i] = x; } } \
    SUBJECT(n) { uint32_t a = 3, b = 5, y = x; fill##n(); DIFFER(n); MIX(y); DIFFER(n); return x + y + a * b + table##n[y % 16]; }
REP8(DEFINE)
END
survives before -Oz
[ "$(jq '[.passes[] | select(.name == "merge") | .changes] | add' report.json)" -gt 0 ]

#!/bin/sh
# Instructions are equal when they reach the same target, although their bits differ from page to page. Those that
# reach different targets are not.
. "${0%/*}/../common.sh"

cat >subjects.c <<'END'
#define GLOBAL(i) static volatile uint32_t global##i[2000];
REP8(GLOBAL)
#define USE(i) x += global##i[0]; global##i[0] = x;
#ifdef __aarch64__
#define APART __attribute__((aligned(4096)))
#else
#define APART
#endif
#define DEFINE(n) APART SUBJECT(n) { x = callee(x); DIFFER(n); BODY(n) DIFFER(n); return x; }
REP8(DEFINE)
END
build before -fno-section-anchors -D'BODY(n)=USE(0) USE(1) USE(2) USE(3) USE(4) USE(5)' <subjects.c
outline before after
[ "$(insn_count after 'f[0-7]|OUTLINED_FUNCTION_.*')" -gt 0 ]
[ "$(symbols after | awk '/ f3$/ { print $2 }')" -lt "$(symbols before | awk '/ f3$/ { print int($2 * 2 / 3) }')" ]

build different -fno-section-anchors -D'BODY(n)=USE(n) MIX(x); USE(n)' <subjects.c
outline different after -Oz

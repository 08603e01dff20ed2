#!/bin/sh
# Bodies are outlined from in turn, and overlapping occurrences of a repeat are not both taken.
. "${0%/*}/../common.sh"

build before -fno-align-functions <<'END'
#define STIR(i) x ^= x >> (i + 3); x += x << (i + 2);
#define OTHER(i) x ^= x << (i + 3); x -= x >> (i + 2);
#define ANOTHER(i) x += x >> (i + 12); x ^= x << (i + 13);
#define DEFINE(n, START) SUBJECT(n) { DIFFER(n); REP8(START) REP8(STIR) return x; }
DEFINE(0, OTHER) DEFINE(1, OTHER) DEFINE(2, OTHER) DEFINE(3, OTHER)
DEFINE(4, ANOTHER) DEFINE(5, ANOTHER) DEFINE(6, ANOTHER) DEFINE(7, ANOTHER)
END
outline before after -Oz
# One copy of each of the three parts is left, each half of f0, and a few instructions for each function.
[ "$(insn_count after 'f[0-7]|OUTLINED_FUNCTION_.*')" -le $(($(insn_count before f0) * 3 / 2 + 8 * 10)) ]

build overlapping <<'END'
#define STIR(i) x ^= x >> 3; x += x << 2;
#define DEFINE(n) SUBJECT(n) { x = callee(x); INNER8(STIR) INNER8(STIR) if (n & 1) { STIR(0) } DIFFER(n); return x; }
REP8(DEFINE)
END
outline overlapping after -Oz
is_outlined after f0

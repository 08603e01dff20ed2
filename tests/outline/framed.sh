#!/bin/sh
# Only -Oz outlines a repeat with calls inside, because that changes the caller that a backtrace shows.
. "${0%/*}/../common.sh"

build before <<'END'
#define STEP(i) x = callee(x + 100 + i);
#define DEFINE(n) SUBJECT(n) { x = callee(x); DIFFER(n); INNER8(STEP) x ^= x >> 3; DIFFER(n); return x; }
REP8(DEFINE)
END
outline before after -Oz
[ "$(sites framed)" -ge 8 ]
outline before after -Os
[ "$(sites framed)" = 0 ]

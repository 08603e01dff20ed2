#!/bin/sh
# An arm of an if-else runs before the test, unless it could trap or the other way needs what it overwrites.
. "${0%/*}/../common.sh"

# Without optimization, every compiler keeps both arms.
cat >subjects.c <<'END'
#define DEFINE(n) SUBJECT(n) { \
    register uint32_t y = callee(x); \
    DIFFER(n); ARMS(n) return y * 3 + x; }
REP8(DEFINE)
SPARE_BYTES
END

# moves COUNT ARMS
moves() {
    build before -O0 -D"ARMS(n)=$2" <subjects.c
    rewrite before after -Oz --passes=prune,sink --keep=main --keep='_*' --keep='*_clones'
    same_behaviour before after
    [ "$(detail sink speculated)" = "$1" ]
}
moves 8 'if (x & 2) y = p[n] + 1; else y = 40 + n;'
moves 8 'if (x & 4) y = 40 + n; else y = p[n] + 1;'
moves 0 'if (x & 2) y += p[n]; else y = 40 + n;'
moves 0 'if (x & 2) y = p[n] + 1; else y = p[n + 9];'

#!/bin/sh
# Bodies with the same unwind rule lie under one FDE, and every body has one.
. "${0%/*}/../common.sh"

build before <<'END'
#define STIR(i) DIFFER(n); x ^= x >> (i + 3); x += x << (i + 2); x ^= x >> (i + 11); x -= x << (i + 12); \
    x ^= x << (i + 20);
#define DEFINE(k) SUBJECT(k) { enum { n = k }; x = callee(x); INNER8(STIR) DIFFER(n); return x; }
REP8(DEFINE)
END
outline before after --heat=0
symbols after | grep ' OUTLINED_FUNCTION_' >bodies
[ "$(wc -l <bodies)" -ge 8 ]

# Addresses have 16 digits, so they compare as text.
readelf --debug-dump=frames after | sed -n 's/.* FDE .*pc=\(.*\)\.\.\(.*\)/\1 \2/p' >ranges
while read -r address _; do
    awk -v at="x$address" '"x" $1 <= at && at < "x" $2' ranges | grep .
done <bodies >covering
[ "$(wc -l <covering)" = "$(wc -l <bodies)" ]
[ "$(sort -u covering | wc -l)" -le 3 ]

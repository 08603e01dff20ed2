#!/bin/sh
# A function that tests and returns does so without a frame, and the rest becomes its body. A store on the way prevents
# that. The unwinder still gets through the body.
. "${0%/*}/../common.sh"

build before -Os -fno-shrink-wrap -fno-shrink-wrap-separate -fasynchronous-unwind-tables <<'END'
#include <execinfo.h>
OPAQUE uint32_t depth(uint32_t x) { void *frames[16]; return x + backtrace(frames, 16); }
#define HEAVY return depth(x) * 3 + depth(p[2]) + x
SUBJECT(0) { if (x < 20) return 7; HEAVY; }
SUBJECT(1) { if (x < 20 || p[x & 7] & 2) return 0; HEAVY + 1; }
SUBJECT(2) { if (x > 9 && p[x & 7] & 2) return 1; HEAVY + 2; }
SUBJECT(3) { uint32_t kept = p[1]; if (x == kept) return 0; return depth(x) + kept; }
#define DEFINE(n) SUBJECT(n) { return x; }
DEFINE(4) DEFINE(5) DEFINE(6) DEFINE(7)
uint32_t miss(uint32_t x, volatile uint32_t *p) { p[3] = x; if (x < 20) return 7; HEAVY; }
SPARE_BYTES
END
rewrite before after --passes=relax,prune,early-exit
same_behaviour before after
for name in f0 f1 f2 f3; do
    has_symbol after $name.body
    not has_insn after $name '\<(sp|rsp|r1|push|mflr)\>'
done
symbols after | grep -q "^$(symbols after | awk '$5 == "f0.body" { print $1, $2 }') FUNC LOCAL OUTLINED_FUNCTION_"
not has_symbol after miss.body

rewrite before smallest --passes=relax,prune,early-exit -Oz
report '.passes[] | select(.name == "early-exit") | .bytes_saved >= 0'

#!/bin/sh
# At -Oz a chain of cleanups runs through its landing pads, and the exception still arrives.
. "${0%/*}/../common.sh"

cat >before.cc <<'END'
#include "case.h"
static int countdown;
static OPAQUE int step() { if (!countdown--) throw countdown + 8; return countdown; }
struct Guard { int id; OPAQUE ~Guard() { printf("%d ", id); } };
#define GUARD(n) Guard guard##n = { n }; step();
static OPAQUE void work() { REP8(GUARD) }
int main() {
    for (int n = 0; n < 9; n++)
        try { countdown = n; work(); } catch (int thrown) { printf("caught %d\n", thrown); }
}
END
clangxx -Oz before.cc -o before
rewrite before after -Oz --passes=relax,fold
same_behaviour before after
[ "$(detail fold cleanup)" -ge 4 ]
rewrite before after -Os --passes=relax,fold
[ "$(detail fold cleanup)" = 0 ]

cxx -Os before.cc -o before
rewrite before after -Oz --passes=relax,fold
same_behaviour before after

#!/bin/sh
# Landing pads that only jump to shared code, or do the same, become one. Each cleanup still runs once.
. "${0%/*}/../common.sh"

cat >before.cc <<'END'
#include "case.h"
static int countdown;
static OPAQUE void step() { if (!countdown--) throw 1; }
struct Guard { int id; OPAQUE ~Guard() { printf("%d ", id); } };
struct Other { int id; OPAQUE ~Other() { printf("other %d ", id); } };
static OPAQUE void work() {
    Guard outer = { 1 };
    { Guard a = { 2 }; step(); }
    { Guard b = { 3 }; step(); }
    { Other miss = { 4 }; step(); }
    { Guard c = { 5 }; step(); }
    try { step(); } catch (long) { step(); }
    step();
}
int main() {
    for (int n = 0; n < 8; n++)
        try { countdown = n; work(); } catch (int) { puts("caught"); }
}
END
clangxx -Oz before.cc -o before
rewrite before after --passes=fold
same_behaviour before after
[ "$(detail fold 'landing pad')" -ge 1 ]

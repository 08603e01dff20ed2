#!/bin/sh
# Landing pads that only jump to shared code, or do the same, become one. Each cleanup still runs once.
. "${0%/*}/../common.sh"

cat >before.cc <<'END'
#include "case.h"
static int countdown;
static OPAQUE void step() { if (!countdown--) throw 1; }
struct Guard { int id; OPAQUE ~Guard() { printf("%d ", id); } };
static OPAQUE void work() {
    Guard a = { 1 };
    step();
    try { step(); } catch (long) { step(); }
    { Guard b = { 2 }; step(); }
    step();
    { Guard c = { 3 }; step(); }
    step();
}
int main() {
    for (int n = 0; n < 8; n++)
        try { countdown = n; work(); } catch (int) { puts("caught"); }
}
END
clangxx -Oz before.cc -o before
survives before --passes=fold
[ "$(detail fold 'landing pad')" -ge 1 ]

#!/bin/sh
# A function whose only way back is through a landing pad in its cold part does return.
. "${0%/*}/../common.sh"

cat >before.cc <<'END'
#include "case.h"
volatile int n;
OPAQUE void step() { if (++n % 5 == 0) throw 1; }
OPAQUE void loop() { try { for (;;) step(); } catch (int) { n = n + 1; } }
OPAQUE void use(int x) {
    int seen = 0;
    if (x & 1) { seen = n; loop(); }
    asm volatile("" : "+r"(seen));
    if (seen) printf("%d\n", seen); else puts("none");
}
int main() { for (int i = 0; i < 6; i++) use(i); }
END
clangxx before.cc -fsplit-machine-functions -mllvm -mfs-split-ehcode -o before
has_symbol before _Z4loopv.cold
survives_both_levels before

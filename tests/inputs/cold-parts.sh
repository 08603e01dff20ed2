#!/bin/sh
# Switch cases and cleanups in .cold parts, which run in their parent's frame, with equal names in two files.
. "${0%/*}/../common.sh"

cat >part.cc <<'END'
#include "case.h"
extern uint32_t trace;
struct Guard { uint32_t id; ~Guard() { trace = trace * 31 + id; } };
__attribute__((cold)) uint32_t rare(uint32_t x);
#define CASE(n) case n: MIX(x); x += n; break; case n + 8: x = rare(x + n); MIX(x); x = rare(x) + SALT; break;
static OPAQUE uint32_t work(uint32_t k, uint32_t x) {
    Guard guard{ x };
    switch (k) { REP8(CASE) }
    return x;
}
uint32_t ENTRY(uint32_t k) { return work(k, k + SALT) + 1; }
END
cat >main.cc <<'END'
#include "case.h"
uint32_t trace, one(uint32_t), two(uint32_t);
uint32_t rare(uint32_t x) { if (x % 3 == 0) throw x; return ~x; }
int main() {
    for (uint32_t k = 0; k < 34; k++)
        try { printf("%08x\n", (k & 1 ? one : two)(k / 2)); } catch (uint32_t x) { printf("%x %x\n", x, trace); }
}
END
# For AArch64, GCC 12 cannot assemble a table that leads into a cold part.
tables=-fjump-tables
if [ "$TARGET" = aarch64 ]; then tables=-fno-jump-tables; fi
cxx -c -freorder-blocks-and-partition $tables part.cc -DENTRY=one -DSALT=1 -o one.o
cxx -c -freorder-blocks-and-partition $tables part.cc -DENTRY=two -DSALT=2 -o two.o
cxx main.cc one.o two.o -o before
has_symbol before '.*\.cold' || skip "GCC makes no .cold parts for $TARGET"
survives_both_levels before

# On Power the table lies among the instructions, and only its cold cases have relocations.
case $TARGET in ppc64*) report '.rigid == []' ;; esac
rewrite one.o one.small.o -Oz
cxx main.cc one.small.o two.o -o relinked
same_behaviour before relinked

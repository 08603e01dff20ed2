#!/bin/sh
# A global entry goes unless something can reach it, and st_other follows.
. "${0%/*}/../common.sh"

build before <<'END'
uint32_t total;
OPAQUE uint32_t direct(uint32_t x) { return total += x; }
OPAQUE uint32_t taken(uint32_t x) { return total ^= x; }
uint32_t (*volatile pointer)(uint32_t) = taken;
SUBJECT(0) { return direct(x) + taken(x) + pointer(x); }
#define DEFINE(n) SUBJECT(n) { return x; }
DEFINE(1) DEFINE(2) DEFINE(3) DEFINE(4) DEFINE(5) DEFINE(6) DEFINE(7)
END
survives before --passes=relax
has_insn before direct 'addis r2,r12'
not has_insn before.small direct 'addis r2,r12'
has_insn before.small taken 'addis r2,r12'
readelf -s before.small >table
grep -q 'localentry.* taken$' table
not grep -q 'localentry.* direct$' table

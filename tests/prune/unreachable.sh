#!/bin/sh
# Functions that nothing reaches go, with their unwind data. Those that data or --keep names stay.
. "${0%/*}/../common.sh"

cat >before.cc <<'END'
#include "case.h"
extern "C" {
uint32_t dead_b(uint32_t x);
OPAQUE uint32_t dead_a(uint32_t x) { try { return x ? dead_b(x - 1) + 1 : throw 1; } catch (long) { return 2; } }
OPAQUE uint32_t dead_b(uint32_t x) { MIX(x); return dead_a(x) + 3; }
OPAQUE uint32_t kept(uint32_t x) { return x + 4; }
OPAQUE uint32_t in_data(uint32_t x) { return x + 5; }
__attribute__((section("hooks"))) uint32_t in_section(uint32_t x) { return x + 6; }
}
uint32_t (*volatile pointer)(uint32_t) = in_data;
int main() { try { throw pointer(1); } catch (uint32_t x) { printf("%u\n", x); } }
END
cxx before.cc -o before
survives before --passes=prune --keep=kept
not has_symbol before.small dead_a
not has_symbol before.small dead_b
for name in kept in_data in_section; do has_symbol before.small "$name"; done

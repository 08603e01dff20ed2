#!/bin/sh
# An FDE of no length, for an empty function or cold part, does not hide that of the function at the same address.
. "${0%/*}/../common.sh"

cat >empty.cc <<'END'
#include "case.h"
#define EMPTY(name) __asm__(".text\n.type " name ", %function\n" name ": .cfi_startproc\n.cfi_endproc\n.size " name ", 0");
#define DEFINE(n) EMPTY("empty" #n) OPAQUE uint32_t thrower##n(uint32_t x) { MIX(x); MIX(x); throw x + n; }
REP8(DEFINE)
#define CATCH(n) try { thrower##n(n); } catch (uint32_t x) { printf("%x\n", x); }
int main() { REP8(CATCH) }
END
# Without the index, which some linkers get wrong for these, libgcc sorts the entries itself.
for flags in -pie -static; do
    cxx -Os -fno-toplevel-reorder -fno-reorder-functions $flags empty.cc -o before
    survives before -Oz
done

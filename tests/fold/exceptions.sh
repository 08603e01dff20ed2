#!/bin/sh
# Exception tables are compared by what they catch.
. "${0%/*}/../common.sh"

cat >before.cc <<'END'
#include "case.h"
static OPAQUE void raise(int n) { if (n == 1) throw 1; if (n == 2) throw 2L; }
#define DEFINE(name, type) \
    extern "C" OPAQUE int name(int n) { try { raise(n); } catch (type) { return 7; } return n; }
DEFINE(int_a, int) DEFINE(int_b, int) DEFINE(miss, long)
#define TRY(call) try { printf("%d\n", call); } catch (...) { puts("escaped"); }
int main() { for (int n = 0; n < 3; n++) { TRY(int_a(n)) TRY(int_b(n)) TRY(miss(n)) } }
END
cxx before.cc -o before
survives before --passes=relax,fold
same_code before.small int_a int_b
not same_code before.small int_a miss

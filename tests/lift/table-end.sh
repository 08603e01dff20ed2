#!/bin/sh
# Switches with unreachable cases and no bounds check, whose tables are followed by other tables and by pointers. The
# last function may branch to the very end of its section.
. "${0%/*}/../common.sh"

cat >subjects.c <<'END'
#include "driver.h"
#define CASE(k) case 2 * k: x = callee(x + k); MIX(x); break;
#define DEFINE(n) \
    SUBJECT(n) { switch (x % 8 * 2 + p[0] - 5) { INNER8(CASE) default: __builtin_unreachable(); } return x + n; } \
    __attribute__((used)) static subject *const after##n = f##n;
REP8(DEFINE)
END
cc "$programs/driver.c" subjects.c -fno-pie -no-pie -fno-toplevel-reorder -o gcc-program
survives_both_levels gcc-program
clang "$programs/driver.c" subjects.c -fno-pie -no-pie -o clang-program
survives_both_levels clang-program

#!/bin/sh
# Jump tables are compared by where they lead.
. "${0%/*}/../common.sh"

cat >before.c <<'END'
#include "case.h"
static volatile uint32_t v = 3;
#define CASE(label, n) case label: v += n; v ^= x << n; v *= 2 * n + 3; break;
#define DEFINE(name, second, third) \
    static OPAQUE uint32_t name(uint32_t x) { \
        switch (x) { \
            CASE(0, 1) case second: CASE(1, 2) case third: CASE(2, 3) CASE(3, 4) CASE(4, 5) CASE(5, 6) CASE(6, 7) \
            CASE(9, 8) CASE(10, 9) CASE(11, 10) CASE(12, 11) CASE(13, 12) CASE(14, 13) CASE(15, 14) CASE(16, 15) \
        } \
        return v; \
    }
DEFINE(a, 7, 8) DEFINE(b, 7, 8) DEFINE(miss, 8, 7)
int main(void) { for (uint32_t x = 0; x < 18; x++) printf("%x\n", a(x) + 3 * b(x) + 5 * miss(x)); }
END
cc before.c -o before
survives before --passes=relax,fold
same_code before.small a b
not same_code before.small a miss

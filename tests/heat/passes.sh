#!/bin/sh
# Each pass that adds instructions to run makes fewer changes where time counts for much, and the program still works.
. "${0%/*}/../common.sh"

cat >before.c <<'END'
#include "case.h"
#define OWN static __attribute__((noinline, noclone))
volatile uint32_t trips = 3;
OPAQUE uint32_t next(uint32_t x) { return x + trips; }
#define DEFINE(n) \
    OPAQUE uint32_t twin##n(uint32_t x) { MIX(x); MIX(x); return x; } \
    OWN uint32_t alike##n(uint32_t x) { \
        uint32_t y = 1001 + 2 * n; __asm__ volatile("" : "+r"(y) :: "memory"); \
        while (x % 5) { x *= y; MIX(x); } \
        return x; } \
    OPAQUE uint32_t framed##n(uint32_t a, uint32_t b, uint32_t c, uint32_t d) { \
        uint32_t e = next(n), f = next(a); return ((next(b) ^ c) + d) * (e - f) + a + b; }
REP8(DEFINE)
#define POINT(n) twin##n,
uint32_t (*volatile twins[])(uint32_t) = { REP8(POINT) };
#define USE(n) x = framed##n(twins[n](x), alike##n(x), x, i);
int main(void) { uint32_t x = 1; for (uint32_t i = trips; i; i--) { REP8(USE) } printf("%x\n", x); }
END
cc -fno-ipa-icf before.c -o before

# count_changes PASS KIND HEAT
count_changes() {
    rewrite before after --passes="relax,$1" --heat="$3"
    same_behaviour before after
    detail "$1" "$2"
}
for change in 'fold stub' 'merge function' 'frames prologues' 'outline bodies'; do
    [ "$TARGET $change" != 'ppc64 fold stub' ] || continue # A descriptor is all that a twin keeps there.
    for heat in 0 1000000; do count_changes "${change% *}" "${change#* }" $heat >changes.$heat; done
    [ "$(cat changes.0)" -gt "$(cat changes.1000000)" ]
done

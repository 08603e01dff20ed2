#!/bin/sh
# An ms_abi function may store in the 32 bytes above its return address, so no body calls one from a frame of its own.
. "${0%/*}/../common.sh"

cat >homes.c <<'END'
#include "driver.h"
#define MS __attribute__((ms_abi)) uint32_t
OPAQUE __attribute__((optimize("O0"))) MS homes(u64 a, u64 b, u64 c) { return a & 1 ? a * 3 + b : c; }
OPAQUE MS sums(u64 a, ...) {
    __builtin_ms_va_list list;
    __builtin_ms_va_start(list, a);
    u64 b = __builtin_va_arg(list, u64);
    return a & 1 ? callee(a + b) + b : b;
}
__typeof__(homes) *volatile pointer = homes;
OPAQUE MS passes_on(u64 a, u64 b, u64 c) { return pointer(a, b, c); }
OPAQUE MS leaves_alone(u64 a, u64 b, u64 c) { return a & 1 ? a * 3 + b : c; }
#define CALLS x = CALLEE(x ^ p[1], p[2], 5); x = CALLEE(x + p[3], p[4], 6); x = CALLEE(x - p[5], p[6], 7); x ^= p[7] * 9;
#define DEFINE(n) SUBJECT(n) { DIFFER(n); CALLS DIFFER(n); return x; }
REP8(DEFINE)
END
for tables in -fasynchronous-unwind-tables -fno-asynchronous-unwind-tables; do
    for callee in homes sums pointer passes_on leaves_alone; do
        cc homes.c "$programs/driver.c" $tables -DCALLEE=$callee -o before
        survives before -Oz
    done
    has_insn before.small 'OUTLINED_FUNCTION_.*' 'call.*<leaves_alone>'
done

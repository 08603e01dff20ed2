#!/bin/sh
# A request to Valgrind stays whole, and its answer and its wrappers still count.
. "${0%/*}/../common.sh"

need valgrind
build before -idirafter /usr/include <<'END'
#include <valgrind/valgrind.h>
#define DEFINE(n) SUBJECT(n) { DIFFER(n); LOADS return callee(x + RUNNING_ON_VALGRIND); }
REP8(DEFINE)
SPARE_BYTES
uint32_t I_WRAP_SONAME_FNNAME_ZU(NONE, callee)(uint32_t x) {
    OrigFn original;
    VALGRIND_GET_ORIG_FN(original);
    CALL_FN_W_W(x, original, x);
    return x + 1;
}
END
survives_both_levels before
for function in f0 f7 _vgw00000ZU_NONE_callee; do is_rigid $function; done
not is_rigid main

[ "$TARGET" = "$(uname -m)" ] || exit 0
valgrind -q --tool=none ./before >watched
not cmp watched expected
valgrind -q --tool=none ./before.small | diff watched -

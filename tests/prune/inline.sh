#!/bin/sh
# A function without a frame is copied into its callers where that is smaller.
. "${0%/*}/../common.sh"

cat >before.c <<'END'
#include "case.h"
static void *volatile seen;
static OPAQUE uint32_t once(uint32_t x) { while (x % 7) { if (x % 5 == 1) return 9; MIX(x); } return x; }
static OPAQUE uint32_t wrapper(uint32_t x) { return ref(x + 1); }
static OPAQUE void nothing(void) {}
static OPAQUE uint32_t twice(uint32_t x) { MIX(x); return x; }
static OPAQUE void *caller(void) { return __builtin_return_address(0); }
OPAQUE void __jit_debug_register_code(void) {}
int main(void) {
    for (uint32_t x = 0; x < 30; x++) {
        nothing();
        printf("%x %x %x\n", once(x), wrapper(x), twice(twice(x)));
        nothing();
    }
    __jit_debug_register_code();
    seen = caller();
    CHECK(seen != __builtin_return_address(0));
}
END
cc before.c -o before
survives before --passes=relax,prune
for name in once wrapper nothing; do not has_symbol before.small "$name"; done
for name in twice caller __jit_debug_register_code; do has_insn before.small main "<[.]?$name"; done

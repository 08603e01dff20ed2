#!/bin/sh
# Code beyond the reach of a call, which the linker reaches through veneers.
. "${0%/*}/../common.sh"

cat >subjects.c <<'END'
#include "driver.h"
#define DEFINE(n) \
    __attribute__((section(".far"))) OPAQUE uint32_t far##n(uint32_t x) { MIX(x); x = callee(x + n); MIX(x); \
        return callee(x); } \
    SUBJECT(n) { MIX(x); x = far##n(x); MIX(x); return x + n; }
REP8(DEFINE)
END
for name in bfd lld; do
    has_linker $name || continue
    use_linker $name
    build $name-program -B $name -no-pie -Wl,--section-start=.far=0x30000000 <subjects.c
    survives_both_levels $name-program
    [ "$(file_size $name-program.small)" -lt 1000000 ]
done

#!/bin/sh
# With -mlongcall, GCC marks each instruction of a call with the callee's name, even that of a static function.
. "${0%/*}/../objects.sh"

cat >long.c <<'END'
#include "driver.h"
#define DEFINE(n) static OPAQUE uint32_t work##n(uint32_t x, volatile uint32_t *p) { DIFFER(n); LOADS return x; } \
    SUBJECT(n) { return callee(work##n(x, p)) + 1; }
REP8(DEFINE)
END
cc -c "$programs/driver.c"
cc -mlongcall -c long.c -o before.o
shrink_object before.o after.o -Oz
cc before.o driver.o -o before
cc after.o driver.o -o after
same_behaviour before after

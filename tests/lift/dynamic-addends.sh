#!/bin/sh
# The loader adds an offset to a symbol: to a section's for an unaligned pointer on PowerPC, and to an exported one.
. "${0%/*}/../common.sh"

build packed -fPIE -pie <<'END'
static subject local;
static const char text[] = "text";
volatile struct __attribute__((packed)) { char tag; subject *call; const char *text; } odd = { 1, local, text };
#define DEFINE(n) SUBJECT(n) { MIX(x); return odd.call(x + n, p) + odd.text[x % 4]; }
REP8(DEFINE)
static uint32_t local(uint32_t x, volatile uint32_t *p) { MIX(x); return x + p[1]; }
END
survives_both_levels packed

# There, the symbol of a function does not name its code.
[ "$TARGET" != ppc64 ] || exit 0
cat >library.c <<'END'
#include "driver.h"
#define DEFINE(n) SUBJECT(n) { MIX(x); return x + n; }
REP8(DEFINE)
char *inside = (char *)f3 + 32;
END
cc -shared -fPIC library.c -o library.so
shrink library.so small.so -Oz
is_rigid f3
not is_rigid f5

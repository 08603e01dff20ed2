#!/bin/sh
# With BTI enforced, every indirect branch still finds its landing pad, and a branch without one is still caught.
. "${0%/*}/../common.sh"

export QEMU_CPU=max,pauth-impdef=on

# The C library's start-up files are not marked for BTI, so the program brings its own.
cat >start.c <<'END'
#include <stdlib.h>
int main(void), padless(void);
__asm__(".text\n.type padless, %function\npadless: mov w0, 0\nret\n.size padless, 8");
void _start(void) {
    int (*volatile entry)(void) = getenv("MISS_THE_PAD") ? padless : main;
    exit(entry());
}
END
cat >subjects.c <<'END'
#include "driver.h"
static OPAQUE uint32_t direct(uint32_t x) { return x + 9; }
uint32_t (*volatile pointer)(uint32_t) = callee;
#define CASE(k) case k: x = direct(x + k); MIX(x); break; case k + 8: x ^= p[k]; MIX(x); break;
/* The repeat ends in a call through a register that a jump may not use to reach "bti c". */
#define DEFINE(n) SUBJECT(n) { \
    uint32_t (*function)(uint32_t) = pointer; \
    switch (x) { INNER8(CASE) } \
    x = callee(x); DIFFER(n); MIX(x); x = function(x); DIFFER(n); return function(x); }
REP8(DEFINE)
END
build before -mbranch-protection=standard -nostartfiles start.c <subjects.c
MISS_THE_PAD=1 not run ./before
for level in -Os -Oz; do
    survives before $level
    MISS_THE_PAD=1 not run ./before.small
done
survives before -Oz --branch-reach=2048

cc "$tests/cases/setjmp-context.c" -mbranch-protection=standard -nostartfiles start.c -o jumps
survives_both_levels jumps
cxx -xc start.c -xc++ "$programs/sample.cc" -mbranch-protection=standard -nostartfiles -o catches
survives_both_levels catches

#!/bin/sh
# At -Os a backtrace names the same callers, also through functions that never return.
. "${0%/*}/../common.sh"

cat >trace.c <<'END'
#define _GNU_SOURCE
#include "case.h"
#include <dlfcn.h>
#include <execinfo.h>
#include <setjmp.h>
static jmp_buf back;
OPAQUE uint32_t show(uint32_t x) {
    void *frames[16];
    Dl_info info;
    for (int i = 0, count = backtrace(frames, 16); i < count; i++)
        printf("%s ", dladdr((char *)frames[i] - 1, &info) && info.dli_sname ? info.dli_sname : "?");
    return printf("%x\n", x);
}
__attribute__((noreturn)) OPAQUE void leave(uint32_t x) { show(x); longjmp(back, 1); }
#define DEFINE(n) \
    OPAQUE void last##n(uint32_t x) { x += n; MIX(x); leave(x); } \
    OPAQUE void first##n(uint32_t x) { MIX(x); x += show(x); MIX(x); x += show(x); MIX(x); last##n(x); abort(); }
REP8(DEFINE)
#define CALL(n) if (!setjmp(back)) first##n(n);
int main(void) { REP8(CALL) }
END
cc trace.c -rdynamic -o before
survives before -Os
[ "$TARGET" = ppc64 ] || grep -q 'show leave last3 first3 main' expected

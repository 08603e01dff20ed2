#!/bin/sh
# Only C++'s personality routine is trusted to read where landing pads count from. Any other gets tables without that,
# even where a pad now lies before its call.
. "${0%/*}/../common.sh"

cat >cleanups.c <<'END'
#include "case.h"
#include <pthread.h>
#include <unwind.h>

/* Like compiler-rt's, but it fails where that would go astray. */
_Unwind_Reason_Code __real___gcc_personality_v0(int, _Unwind_Action, u64, void *, struct _Unwind_Context *);
_Unwind_Reason_Code __wrap___gcc_personality_v0(int version, _Unwind_Action action, u64 class, void *exception,
                                                struct _Unwind_Context *context)
{
    const unsigned char *lsda = _Unwind_GetLanguageSpecificData(context);
    if (lsda && *lsda != 0xff)
        abort();
    return __real___gcc_personality_v0(version, action, class, exception, context);
}

OPAQUE void say(uint32_t *x) { printf("%u\n", *x); }
OPAQUE uint32_t step(uint32_t x) { if (x == 40) pthread_exit(0); return x + 1; }
#define GUARD(i) __attribute__((cleanup(say))) uint32_t guard##i = x = step(x);
#define DEFINE(n) OPAQUE uint32_t f##n(uint32_t x) { INNER8(GUARD) return step(x) + n; }
REP8(DEFINE)
#define USE(n) f##n(36 - n % 4);
#define THREAD(n) static void *run##n(void *p) { USE(n) return p; }
REP8(THREAD)
#define START(n) { pthread_t t; pthread_create(&t, 0, run##n, 0); pthread_join(t, 0); }
int main(void) { REP8(START) }
END
for flag in -O2 -Os; do
    cc $flag -fexceptions cleanups.c -Wl,--wrap=__gcc_personality_v0 -o before
    survives_both_levels before
done

#!/bin/sh
# A landing pad expects its own stack pointer, so a site must not push x30 around a load whose fault is caught there.
. "${0%/*}/../common.sh"

cat >before.cc <<'END'
#include <signal.h>
#include "case.h"
#define EACH(M) M(2) M(3) M(4) M(5) M(6) M(7) M(8) M(9) M(10) M(11) M(12) M(13) M(14) M(15) M(16) M(17) M(30)
#define SET(n) register long r##n asm("x" #n) = v; asm volatile("" : "+r"(r##n));
#define USE(n) asm volatile("add %0, %0, %1" : "+r"(v) : "r"(r##n));
#define DIFFER(n) asm volatile("add %0, %0, " #n : "+r"(v));
#define STEP(i) v = (v ^ v >> (i + 1)) + p[i];
#define DEFINE(n) OPAQUE long f##n(long v, volatile long *p) { \
    try { EACH(SET) DIFFER(n) INNER8(STEP) DIFFER(n) USE(30) DIFFER(n) EACH(USE) } catch (int) { return n; } \
    return v; }
REP8(DEFINE)
#define CALL(n) printf("%ld %ld\n", f##n(3, words), f##n(3, nullptr));
int main() {
    struct sigaction action = {};
    action.sa_handler = [](int) { throw 1; };
    action.sa_flags = SA_NODEFER;
    sigaction(SIGSEGV, &action, nullptr);
    long words[8] = { 1, 2, 3, 4, 5, 6, 7, 8 };
    REP8(CALL)
}
END
cxx before.cc -fnon-call-exceptions -o before
outline before after -Os
outline before after -Oz

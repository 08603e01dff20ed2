#!/bin/sh
# At -Oz a difference outlives calls and exceptions in a preserved register, unless the frame above matters.
. "${0%/*}/../common.sh"

cat >before.cc <<'END'
#include "case.h"
static OPAQUE uint32_t check(uint32_t x) { if (x == 3) throw 1; return x * 3; }
static void *volatile seen;
#define VALUE(n) ({ uint32_t k = 1001 + n; __asm__ volatile("" : "+r"(k)); k; })
#define DEFINE(n) extern "C" {                                                                              \
    OPAQUE uint32_t plain##n(uint32_t x) { x = check(x); MIX(x); x = check(x); return x ^ VALUE(n); }       \
    OPAQUE uint32_t catches##n(uint32_t x) { try { MIX(x); x = check(x % 4); } catch (int) { x = 9; } return x * VALUE(n); } \
    OPAQUE uint32_t stacked##n(u64 a, u64, u64, u64, u64, u64, u64, u64, u64, u64 j) {                      \
        a = check(a); MIX(a); return a + j * VALUE(n); }                                                    \
    OPAQUE uint32_t looks##n(uint32_t x) { x = check(x); MIX(x); seen = __builtin_return_address(0); return x ^ VALUE(n); } }
REP8(DEFINE)
#define SHOW(n)                                                                                 \
    try { printf("%x\n", plain##n(x)); } catch (int) { puts("escaped"); }                       \
    printf("%x %x %x\n", catches##n(x), stacked##n(x + 4, 0, 0, 0, 0, 0, 0, 0, 0, x), looks##n(x + 4)); \
    CHECK(seen != last);                                                                        \
    last = seen;
int main() { void *last = 0; for (uint32_t x = 0; x < 9; x++) { REP8(SHOW) } }
END
cxx -Os before.cc -o before
survives before -Oz --passes=relax,merge
is_outlined before.small plain3
is_outlined before.small catches3
not is_outlined before.small stacked3
not is_outlined before.small looks3
rewrite before after -Os --passes=relax,merge
not is_outlined after plain3

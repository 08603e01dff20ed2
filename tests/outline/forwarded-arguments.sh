#!/bin/sh
# __builtin_apply has memcpy lay out the stack arguments of the call after it, so no body with a frame may make that call.
. "${0%/*}/../common.sh"

build before <<'END'
volatile int size = 128;
static volatile uint32_t seen;
static subject *volatile forward_to = (subject *)many;
#define DEFINE(n) OPAQUE uint32_t g##n(u64 a, u64 b, u64 c, u64 d, u64 e, u64 f, u64 g, u64 h, u64 i, u64 j, u64 k) { \
    void *arguments = __builtin_apply_args(); \
    seen = n * 77; \
    uint32_t x = *(uint32_t *)__builtin_apply((void (*)())forward_to, arguments, size); \
    DIFFER(n); \
    return x; } \
    SUBJECT(n) { return g##n(x, 1, 2, 3, 4, 5, p[1], p[2], p[3], x + n, p[n]); }
REP8(DEFINE)
END
outline before after -Oz
is_outlined after g1

#!/bin/sh
# What a routine would spoil stays as it is: a return address that is still to be read, a frame of varying size, and a
# register that holds a global variable.
. "${0%/*}/../common.sh"

build before -ffixed-x22 <<'END'
register u64 global __asm__("x22");
static OPAQUE uint32_t count(uint32_t x) { return x + ++global; }
static OPAQUE uint32_t through(uint32_t x) { return count(x) + 1; }
static OPAQUE void *caller(uint32_t x, volatile uint32_t *p)
{ void *address = __builtin_return_address(0); p[60] = callee(x) + callee(x + 1) + x; return address; }
static OPAQUE uint32_t varying(uint32_t x, volatile uint32_t *p)
{ volatile char bytes[x % 7 + 1]; bytes[0] = callee(x); return callee(x + p[0]) + bytes[0]; }
#define INNER(n) static OPAQUE uint32_t inner##n(uint32_t x, volatile uint32_t *p) \
    { uint32_t a = through(x + n); return through(a) + a + x + p[n]; }
REP8(INNER)
#define DEFINE(n) SUBJECT(n) { u64 old = global; global = n; x = inner##n(x, p); \
    x += global + varying(x, p) + (caller(x, p) != caller(x, p)); global = old; return x; }
REP8(DEFINE)
END
survives before -Oz --passes=frames
is_outlined before.small inner3
not has_insn before.small caller ' bl .*OUTLINED'
not is_outlined before.small varying

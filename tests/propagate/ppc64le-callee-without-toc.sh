#!/bin/sh
# POWER10 code need not keep r2, so a call to it through a pointer must still restore that.
. "${0%/*}/../common.sh"

export QEMU_CPU=power10
echo 'int putchar(int); unsigned newer(unsigned x) { return putchar(48 + x % 8) + x; }' >newer.c
cc -mcpu=power10 -c newer.c
build before newer.o <<'END'
__attribute__((visibility("hidden"))) uint32_t newer(uint32_t);
static volatile uint32_t offset = 5;
static OPAQUE uint32_t older(uint32_t x) { return putchar(48 + x % 8) + x; }
static OPAQUE uint32_t apply_newer(uint32_t (*f)(uint32_t), uint32_t x) { return f(x) + offset; }
static OPAQUE uint32_t apply_older(uint32_t (*f)(uint32_t), uint32_t x) { return f(x) + offset; }
#define DEFINE(n) SUBJECT(n) { return apply_newer(newer, x + n) + apply_older(older, x); }
REP8(DEFINE)
END
rewrite before after --passes=relax,propagate
same_behaviour before after
has_insn after apply_newer bctrl
not has_insn after apply_older bctrl

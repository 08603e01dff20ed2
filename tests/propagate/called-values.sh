#!/bin/sh
# A call through a pointer that can have only one value becomes direct.
. "${0%/*}/../common.sh"
[ "$TARGET" != ppc64 ] || skip "a pointer names a descriptor, which is writable data"

build before <<'END'
static OPAQUE uint32_t twice(uint32_t x) { return x * 2; }
static OPAQUE uint32_t thrice(uint32_t x) { return x * 3; }
OPAQUE uint32_t apply_one(uint32_t (*f)(uint32_t), uint32_t x) { return f(x) + 1; }
OPAQUE uint32_t apply_any(uint32_t (*f)(uint32_t), uint32_t x) { return f(x) + 1; }
#define DEFINE(n) SUBJECT(n) { return apply_one(twice, x + n) + 1; }
REP8(DEFINE)
uint32_t miss(uint32_t x, volatile uint32_t *p) { return apply_any(twice, x) + apply_any(thrice, x); }
END
rewrite before after --passes=relax,propagate
same_behaviour before after
[ "$(detail propagate direct_calls)" -ge 1 ]
has_insn after apply_one '(bl|call) [0-9a-f]+ <twice'
not has_insn after apply_any 'twice|thrice'

#!/bin/sh
# A callee that preserves no register spoils what its caller had in any.
. "${0%/*}/../common.sh"

case $TARGET in
aarch64) register=x27 set='mov %w0, 4' ;;
x86_64) register=rbx set="movl \$4, %k0" ;;
*) skip "Clang has no such convention here" ;;
esac
cat >subjects.c <<'END'
#define KEEPS_NONE __attribute__((preserve_none))
#define IN_REGISTER(code) ({ register u64 t __asm__(REGISTER); __asm__ volatile(code : "=r"(t)); t; })
static KEEPS_NONE void spoil(void) { register u64 t __asm__(REGISTER) = 9; __asm__ volatile("" : : "r"(t)); }
KEEPS_NONE void (*volatile handler)(void) = spoil;
#define DEFINE(n) SUBJECT(n) { *p = IN_REGISTER(SET); handler(); *p += IN_REGISTER(SET); return *p; }
REP8(DEFINE)
SPARE_BYTES
END
clang -include driver.h -DREGISTER="\"$register\"" -DSET="\"$set\"" subjects.c "$programs/driver.c" -o before
survives before --passes=prune,propagate

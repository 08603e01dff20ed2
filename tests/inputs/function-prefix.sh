#!/bin/sh
# -fsanitize=function and kcfi keep a signature just before each entry, and callers read it there.
. "${0%/*}/../common.sh"

[ "$TARGET" != ppc64 ] || skip "an ELFv1 function pointer names a descriptor"
cat >checked.c <<'END'
#include "case.h"
#define DEFINE(n) OPAQUE uint32_t target##n(uint32_t x) { MIX(x); MIX(x); return x + n; }
REP8(DEFINE)
#define NAME(n) target##n,
uint32_t (*volatile table[])(uint32_t) = { REP8(NAME) };
int main(void) {
    for (int n = 0; n < 8; n++)
        printf("%x %x %x\n", table[n](n), ((uint32_t *)table[n])[-WORDS], ((uint32_t *)table[n])[-1]);
}
END
for check in "function -DWORDS=2" "kcfi -DWORDS=1"; do
    # shellcheck disable=SC2086 # Two words.
    clang -fsanitize=$check -fsanitize-trap=function checked.c -o before
    for level in -Os -Oz; do
        rewrite before after $level
        same_behaviour before after
    done
done

# Whatever instruction the end of a signature looks like, and whether or not the code before it has a size.
[ "$TARGET" = x86_64 ] || exit 0
for byte in 0xc3 0x90 0xcc 0x06; do
    for size in '' '.size other, . - other'; do
        cat >prefixed.s <<END
.text
.type other, @function
other: ret
$size
.balign 16
.byte 0xfe, 0xca, 0x05, 0xc1, 1, 2, 3, $byte
.globl prefixed
.type prefixed, @function
prefixed: ret
.size prefixed, 1
.section .note.GNU-stack, "", @progbits
END
        echo 'extern char prefixed[]; __attribute__((destructor)) static void show(void) {
            char *volatile entry = prefixed; __builtin_printf("%lx", *(long *)(entry - 8)); }' >show.c
        sample before prefixed.s show.c
        shrink before after -Oz
        same_behaviour before after
    done
done

#!/bin/sh
# The nops that a tracer may overwrite stay in place around each entry, and the table still finds them.
. "${0%/*}/../common.sh"

build before <<'END'
#define DEFINE(n) __attribute__((patchable_function_entry(4, 2))) SUBJECT(n) { MIX(x); MIX(x); return x + n; }
REP8(DEFINE)
#ifdef __x86_64__
typedef unsigned char insn;
#else
typedef uint32_t insn;
#endif
extern insn *__start___patchable_function_entries[], *__stop___patchable_function_entries[];
__attribute__((constructor)) static void show(void) {
    subject *subjects[] = { f0, f1, f2, f3, f4, f5, f6, f7 };
    int n = 0;
    for (insn **entry = __start___patchable_function_entries; entry < __stop___patchable_function_entries; entry++) {
#if _CALL_ELF != 1 /* ELFv1 puts the first nops before the descriptor. */
        printf("%td %x %x\n", (insn *)subjects[n] - *entry, (*entry)[0], (*entry)[1]);
#endif
#ifndef __powerpc64__ /* The global entry comes between. */
        printf("%x %x\n", (*entry)[2], (*entry)[3]);
#endif
        n++;
    }
    CHECK(n == 8);
}
END
for level in -Os -Oz; do
    rewrite before after $level
    same_behaviour before after
done

#!/bin/sh
# An undefined weak function stays null, and a call to it, which the linker may have removed, harms nothing.
. "${0%/*}/../common.sh"

cat >subjects.c <<'END'
extern uint32_t absent(uint32_t) __attribute__((weak));
static uint32_t (*volatile pointer)(uint32_t) = absent;
#define DEFINE(n) SUBJECT(n) { \
    MIX(x); CHECK(!pointer); if (absent) x = absent(x); MIX(x); if (p[0] == 0) return absent(x); return x + n; }
REP8(DEFINE)
END
for kind in -pie -no-pie -static; do
    build "program$kind" $kind <subjects.c
    survives "program$kind" -Oz
done

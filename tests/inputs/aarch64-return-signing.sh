#!/bin/sh
# Return addresses signed with either key or with none, under an emulator that checks them, with exceptions.
. "${0%/*}/../common.sh"

export QEMU_CPU=max,pauth-impdef=on
for protection in standard pac-ret+leaf+b-key; do
    cxx "$programs/sample.cc" -mbranch-protection=$protection -o before
    survives_both_levels before
done
sample before -mbranch-protection=pac-ret -march=armv8.3-a
survives_both_levels before

build mixed <<'END'
#define DEFINE(n, protection) __attribute__((target("branch-protection=" protection))) SUBJECT(n) { \
    DIFFER(n); MIX(x); x = callee(x) + p[1]; MIX(x); return callee(x) + p[2]; }
DEFINE(0, "pac-ret") DEFINE(1, "pac-ret") DEFINE(2, "pac-ret") DEFINE(3, "pac-ret+b-key")
DEFINE(4, "pac-ret+b-key") DEFINE(5, "pac-ret+b-key") DEFINE(6, "none") DEFINE(7, "none")
END
survives_both_levels mixed
has_insn mixed.small f0 paciasp
has_insn mixed.small f3 pacibsp

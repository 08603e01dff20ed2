#!/bin/sh
# Absolute addresses and tables, two addresses in one instruction, the larger code models, and retpolines.
. "${0%/*}/../common.sh"

cat >subjects.c <<'END'
static uint32_t (*volatile hook)(uint32_t);
static uint32_t (*volatile hooks[8])(uint32_t);
static volatile uint32_t huge[1 << 16];
#define DEFINE(n) \
    static OPAQUE uint32_t own##n(uint32_t x) { MIX(x); return x + n; } \
    static OPAQUE void install##n(uint32_t x) { hook = own##n; hooks[x % 8] = own##n; } \
    SUBJECT(n) { \
        install##n(x); \
        switch (x % 8) { \
        case 0: MIX(x); break; \
        case 1: x = hook(x); break; \
        case 2: huge[x] += 3; /* falls through */ \
        case 3: x += huge[x - 1]; break; \
        case 4: x = hooks[x % 8](x + 1); break; \
        case 5: x = callee(x) + n; break; \
        } \
        MIX(x); \
        return x; \
    }
REP8(DEFINE)
END
for flags in '-fno-pie -no-pie' '-fno-pie -no-pie -mcmodel=large' -mcmodel=medium -mcmodel=large \
    '-mindirect-branch=thunk -mfunction-return=thunk' '-mindirect-branch=thunk-inline'; do
    # shellcheck disable=SC2086 # These are several flags.
    build before $flags <subjects.c
    survives_both_levels before
done

build before -fno-pie -no-pie <subjects.c
survives before -Oz
is_rigid install3
not is_rigid f3

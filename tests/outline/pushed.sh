#!/bin/sh
# A leaf pushes its return address around a repeat that can fault. Its own stack slots stay right.
. "${0%/*}/../common.sh"

has_link_register || skip "$TARGET has no link register"
build before <<'END'
#define DEFINE(n) SUBJECT(n) { DIFFER(n); LOADS; DIFFER(n); return x; }
REP8(DEFINE)
END
outline before after
[ "$(sites pushed)" -ge 8 ]
[ "$(sites call)" = 0 ]

build locals <<'END'
#define USE(i) x = (x ^ slots[i]) + p[i];
#define FILL(i) slots[i] = x + i;
#define DEFINE(n) SUBJECT(n) { volatile uint32_t slots[8]; INNER8(FILL) DIFFER(n); INNER8(USE) DIFFER(n); return x; }
REP8(DEFINE)
END
outline locals after -Oz

# Saving and restoring costs more than a repeat of two instructions saves.
build short <<'END'
#define DEFINE(n) SUBJECT(n) { DIFFER(n); x ^= p[0]; DIFFER(n); return x; }
REP8(DEFINE)
END
outline short after -Oz
not is_outlined after f0

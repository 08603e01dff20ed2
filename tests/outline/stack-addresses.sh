#!/bin/sh
# A repeat that takes a local's address, uses its slots and makes calls still reaches the site's frame, in later rounds
# too, and beside an array of variable length.
. "${0%/*}/../common.sh"

cat >subjects.c <<'END'
OPAQUE void bump(volatile uint32_t *slot) { *slot = *slot * 5 + 1; }
#define STEP(i) slots[i] = x; bump(&slots[i]); x += slots[i] ^ p[i];
#define DEFINE(n) SUBJECT(n) { \
    volatile uint32_t slots[LENGTH]; \
    DIFFER(n); INNER8(STEP) DIFFER(n / 2); STEP(1) STEP(2) DIFFER(n / 4); STEP(2) STEP(3) DIFFER(n); return x; }
REP8(DEFINE)
END
for length in 8 1020 9000 '8 + x'; do
    build before -DLENGTH="$length" <subjects.c
    survives_both_levels before
done

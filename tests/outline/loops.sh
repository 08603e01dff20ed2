#!/bin/sh
# -Os spares innermost loops but not the loops around them. -Oz takes everything.
. "${0%/*}/../common.sh"

cat >subjects.c <<'END'
#define STIR(i) x ^= x >> (i + 3); x += x << (i + 2); x ^= x >> (i + 11);
#define DEFINE(n) SUBJECT(n) { \
    for (uint32_t outer = p[0]; outer; outer--) { \
        DIFFER(n); OUTER DIFFER(n); \
        for (uint32_t inner = p[1]; inner; inner--) { DIFFER(n); INNER DIFFER(n); } \
    } \
    return callee(x) + n; }
REP8(DEFINE)
END
loses_its_repeat() {
    [ "$(insn_count after f3)" -lt $(($(insn_count before f3) - 18)) ]
}

build before -DOUTER= -DINNER='INNER8(STIR)' <subjects.c
outline before after -Os
not loses_its_repeat
outline before after -Oz
loses_its_repeat

build before -DOUTER='INNER8(STIR)' -DINNER= <subjects.c
outline before after -Os
loses_its_repeat

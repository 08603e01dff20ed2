#!/bin/sh
# A repeat may hold an if-else, unless something else jumps into it.
. "${0%/*}/../common.sh"

# Without optimization, every compiler keeps both arms in place, with a jump over the second.
cat >subjects.c <<'END'
#define DEFINE(n) \
    SUBJECT(n) { \
        register uint32_t y = callee(x); register volatile uint32_t *q = p; \
        y += 2 * n + 1; ENTER(n) y ^= 5 + n; \
        if (y & 4) q[1] = y; else second: q[2] = y; \
        y += 3 + n; return y + q[1] + 3 * q[2]; }
REP8(DEFINE)
END
jump=' (b|jmp) '
build before -O0 -D'ENTER(n)=' <subjects.c
has_insn before f3 "$jump"
outline before after -Oz
not has_insn after f3 "$jump.*<\.?f3"
has_insn after 'OUTLINED_FUNCTION_.*' "$jump.*OUTLINED"

build entered -O0 -D'ENTER(n)=if (x & 1) { y -= n + 9; y ^= 77 + n; y *= 3; y ^= y >> (n + 1); goto second; } y += 7 + n;' <subjects.c
outline entered after -Oz
has_insn after f3 "$jump.*<\.?f3"

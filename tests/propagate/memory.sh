#!/bin/sh
# Constants come from read-only data, and from a variable whose section no pointer reaches. The variable is still
# loaded and stored. Once any address in its section escapes, it holds anything.
. "${0%/*}/../common.sh"

cat >source <<'END'
extern const uint32_t limit __attribute__((visibility("hidden")));
__asm__(".pushsection .rodata; .balign 4; .globl limit; .hidden limit; limit: .long 77; .popsection");
static volatile uint32_t tracing, calls;
OPAQUE uint32_t trace(uint32_t x) { return x * 5; }
OPAQUE void stop_tracing(void) { tracing = 0; }
OPAQUE void take(volatile uint32_t *p) { *p += 1; }

OPAQUE uint32_t from_constant(uint32_t x) { return limit != 77 ? trace(x) + 1 : x; }
OPAQUE uint32_t from_variable(uint32_t x) { return tracing ? trace(x) + 1 : x; }
OPAQUE uint32_t from_counter(uint32_t x) { return calls++ & 1 ? trace(x) + 1 : x; }
int main(int count, char **words) {
    for (uint32_t x = 0; x < 4; x++) {
        printf("%u %u %u\n", from_constant(x), from_variable(x), from_counter(x));
        stop_tracing();
        ESCAPE;
    }
}
END
flags='-include case.h -x c source -fno-section-anchors -fno-pie -no-pie'
# shellcheck disable=SC2086 # A list of words.
{
    cc $flags -DESCAPE= -o private
    cc $flags '-DESCAPE=take(&calls)' -o exposed
}
for program in private exposed; do
    rewrite $program $program.small --passes=relax,propagate
    same_behaviour $program $program.small
    not has_insn $program.small from_constant '<[.]?trace'
    has_insn $program.small from_counter '<[.]?trace'
done
not has_insn private.small from_variable '<[.]?trace'
has_insn exposed.small from_variable '<[.]?trace'

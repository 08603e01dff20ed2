#!/bin/sh
# A SystemTap probe is a nop whose address is in a note. Each keeps a nop of its own, in its own function.
. "${0%/*}/../common.sh"

build before <<'END'
#define PROBE(n) __asm__ volatile("990: nop\n.pushsection .note.stapsdt, \"\", \"note\"\n.balign 4\n" \
    ".4byte 8, 992f - 991f, 3\n.asciz \"stapsdt\"\n991: .8byte 990b, base, 0\n" \
    ".asciz \"test\", \"f" #n "\", \"\"\n992: .balign 4\n.popsection" : "+r"(x))
__asm__(".pushsection .stapsdt.base, \"a\", \"progbits\"\nbase: .space 1\n.popsection");
#define DEFINE(n) SUBJECT(n) { DIFFER(n); MIX(x); PROBE(n); MIX(x); return x; }
REP8(DEFINE)
END
rewrite before after -Oz
same_behaviour before after
readelf -n after | awk '/Name:/ { name = $2 } /Location:/ { gsub(",", ""); print name, $2, $4 }' >probes
[ "$(wc -l <probes)" = 8 ]
while read -r function location base; do
    has_insn after "$function" "^$(printf %x "$location") nop"
    sections after | grep -q "^.stapsdt.base  *PROGBITS  *${base#0x} "
done <probes

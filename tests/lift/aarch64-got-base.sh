#!/bin/sh
# -fpic code counts from the page of _GLOBAL_OFFSET_TABLE_, which need not be the page on which .got starts.
. "${0%/*}/../common.sh"

printf '.section .before_got, "aw"\n.balign 8\n.skip 5000\n.section .note.GNU-stack, "", %%progbits\n' >before-got.s
"$triple-ld.bfd" -pie --verbose | sed '1,/^=====/d; /^=====/,$d; s/\*(\.got) \*(\.igot)/*(.before_got) &/' >layout.ld
grep before_got layout.ld
build before -fpic before-got.s -Wl,-T,layout.ld <<'END'
#define DEFINE(n) uint32_t cell##n = 3 * n + 1; SUBJECT(n) { MIX(x); return x + cell##n; }
REP8(DEFINE)
END
survives before --passes=prune,outline
survives_both_levels before

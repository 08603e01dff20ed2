#!/bin/sh
# pleat-strip takes strip's flags, with their meanings.
. "${0%/*}/../common.sh"

sample before -g
stripped() {
    "$PLEAT_STRIP" "$@" before -o after
    same_behaviour before after
    [ "$(code_size after)" -lt "$(code_size before)" ]
}
stripped
not has_section after .symtab
stripped --remove-section=.comment --remove-section=.note --strip-unneeded --enable-deterministic-archives
not has_section after '.symtab\|.comment'
stripped -R '.co*' --keep-section=.comment
has_section after .comment
stripped -K leaf1 -K 'caller*'
[ "$(symbols after | awk '$3 == "FUNC" { print $5 }')" = leaf1 ]
stripped -w -K 'caller*' -K '!caller3'
has_symbol after caller2
not has_symbol after caller3
stripped -N leaf1
has_symbol after leaf2
not has_symbol after leaf1
stripped -x
has_symbol after leaf1
not has_symbol after names
stripped -S
not has_symbol after 'crtstuff.c'
stripped -S --keep-file-symbols
has_symbol after 'crtstuff.c'
stripped -R .rodata 2>stderr
grep -q 'rodata stays' stderr

touch -d 2001-02-03 before
stripped -p
[ "$(stat -c %Y after)" = "$(stat -c %Y before)" ]

PLEAT_STRIP_FLAGS=' -Oz  -g' "$PLEAT_STRIP" before -o after
"$PLEAT" -Oz -g before -o smallest
cmp after smallest
"$PLEAT_STRIP" -V | grep -q 'GNU strip'
not "$PLEAT_STRIP" --only-keep-debug before -o debug

#!/bin/sh
# __morestack goes on past the return that follows its call, in code to which no branch leads.
. "${0%/*}/../common.sh"

[ "$TARGET" != aarch64 ] || skip "GCC has no split stacks for this CPU"
build before -fsplit-stack <<'END'
OPAQUE uint32_t deep(uint32_t depth, uint32_t x) {
    volatile uint32_t room[500];
    room[0] = x;
    return depth ? deep(depth - 1, x * 3 + 1) + room[0] : x;
}
#define DEFINE(n) SUBJECT(n) { MIX(x); return deep(300, x) + n; }
REP8(DEFINE)
END
for level in -Os -Oz; do
    rewrite before after $level
    same_behaviour before after
    is_rigid deep
done

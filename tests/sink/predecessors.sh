#!/bin/sh
# The predecessors that end alike share their end, and the one that does not keeps its own.
. "${0%/*}/../common.sh"

build before -fno-crossjumping -fno-tree-tail-merge -fno-tree-sink -fno-reorder-blocks -fno-jump-tables \
    -fno-schedule-insns -fno-schedule-insns2 -fno-tree-pre <<'END'
#define END(a) DIFFER(a); p[1] ^= x; p[2] += 0x321; p[3] = p[4];
#define DEFINE(n) SUBJECT(n) {                                         \
    if (x & 1) { END(1) } else if (x & 2) { END(2) } else if (x & 4) { END(3) } \
    else { DIFFER(4); p[1] ^= x; p[2] += 0x321; p[3] = p[5]; p[6] = x; } \
    __asm__ volatile("" ::: "memory");                                 \
    return callee(p[1] + p[2] + p[3]) + n + 1; }
REP8(DEFINE)
END
shrink before after --passes=sink
same_behaviour before after
[ "$(detail sink predecessors)" -ge 16 ]
[ "$(disassemble before f0 | grep -Ec '0x321|801')" = 4 ]
[ "$(disassemble after f0 | grep -Ec '0x321|801')" = 2 ]

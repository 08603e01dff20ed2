#!/bin/sh
# ELFv1's symbols still name their descriptors, with the new size of their code, and pointers stay distinct.
. "${0%/*}/../common.sh"

build before <<'END'
static uint32_t total;
OPAQUE uint32_t direct(uint32_t x) { return callee(total += x) + 1; }
#define DEFINE(n) SUBJECT(n) { return direct(x) + (f0 == f##n); }
REP8(DEFINE)
END
survives before --passes=relax
readelf -s before.small >table
opd=$(readelf -S before.small | sed -n 's/^ *\[ *\([0-9]*\)\] \.opd .*/\1/p')
[ "$(awk '$NF == "direct" { print $3, $7 }' table)" = "$((4 * $(insn_count before.small direct))) $opd" ]
has_insn before.small direct ' bl .*callee'

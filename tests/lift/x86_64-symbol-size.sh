#!/bin/sh
# The linker has put a function's size in the program, so the function keeps it.
. "${0%/*}/../common.sh"

build before <<'END'
#define DEFINE(n) SUBJECT(n) { MIX(x); return x + n; }
REP8(DEFINE)
__asm__(".pushsection .rodata; size_of_f3: .long f3@SIZE; .popsection");
END
survives before -Oz
is_rigid f3
not is_rigid f5
[ "$(symbols before | awk '$5 == "f3" { print $2 }')" = "$(symbols before.small | awk '$5 == "f3" { print $2 }')" ]

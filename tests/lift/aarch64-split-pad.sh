#!/bin/sh
# An exception table that leads into the middle of an instruction is damaged.
. "${0%/*}/../common.sh"

cat >pad.cc <<'END'
#include <stdio.h>
int main() { try { puts("tried"); } catch (int n) { return n; } }
END
cxx -S pad.cc -o sound.s
sed -E 's/uleb128 \.L[0-9]+-\.LFB[0-9]+/&+1/' sound.s >damaged.s
cxx damaged.s -o damaged
refuses damaged 'landing pad lies within an instruction'

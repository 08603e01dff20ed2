#!/bin/sh
# The stub whose address stands for an imported function finds its slot, wherever each linker puts it.
. "${0%/*}/../common.sh"

cat >pointer.s <<'END'
.section .rodata
.balign 8
.globl magnitude
magnitude: .quad labs
END
for linker in bfd gold lld; do
    use_linker "$linker"
    build before -B "$linker" -fno-PIE -no-pie pointer.s <<'END'
extern long (*const volatile magnitude)(long);
#define DEFINE(n) SUBJECT(n) { MIX(x); return magnitude(n - (long)x); }
REP8(DEFINE)
END
    survives before -Oz
done

# gold makes one for the personality routine.
clangxx -B gold -fno-PIE -no-pie "$programs/sample.cc" -o catches
survives catches -Oz

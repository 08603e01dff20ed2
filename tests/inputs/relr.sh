#!/bin/sh
# Packed relative relocations: beside ordinary ones for an odd address, above a base that is not zero, and to labels.
. "${0%/*}/../common.sh"

use_linker lld
cat >odd.c <<'END'
#include <stdio.h>
static void greet(void) { puts("odd"); }
struct __attribute__((packed)) { char byte; void (*volatile function)(void); } odd = { 1, greet };
__attribute__((constructor)) static void start(void) { odd.function(); }
END
for base in 0 0x200000; do
    sample program odd.c -B lld -Wl,-z,pack-relative-relocs,--image-base=$base
    has_section program .relr.dyn
    survives_both_levels program
done

cc -B lld -shared -fPIC -Wl,-z,pack-relative-relocs "$programs/library.c" -o libsample.so
cc "$programs/client.c" -L. -lsample -Wl,-rpath,. -o client
run ./client >expected
mv libsample.so original.so
shrink original.so libsample.so -Oz
run ./client >actual
diff expected actual

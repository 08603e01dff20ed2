#!/bin/sh
# Lazy binding indexes .rela.plt, which holds ifuncs too, so its order matters. Each linker makes its own ifunc stubs.
. "${0%/*}/../common.sh"

for name in bfd lld mold; do
    has_linker $name || continue
    use_linker $name
    for kind in -pie -no-pie; do
        cc "$tests/cases/ifunc.c" -B $name $kind -Wl,-z,lazy -o "$name$kind"
        survives "$name$kind" -Oz
    done
done

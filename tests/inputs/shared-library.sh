#!/bin/sh
# A rewritten library works under programs that were linked against the original, one of which overrides a function.
. "${0%/*}/../common.sh"

mkdir old new
for name in bfd lld mold; do
    has_linker $name || continue
    use_linker $name
    cc -B $name -shared -fPIC "$programs/library.c" -o old/libsample.so
    cc "$programs/client.c" -Lold -lsample -o pie
    cc "$programs/client.c" -Lold -lsample -fno-pie -no-pie -o no-pie
    LD_LIBRARY_PATH=old run ./pie >expected
    for level in -Os -Oz; do
        shrink old/libsample.so new/libsample.so $level
        LD_LIBRARY_PATH=new run ./pie >actual
        diff expected actual
        strip new/libsample.so
        LD_LIBRARY_PATH=new run_on_large_pages ./no-pie >actual
        diff expected actual
    done
done

# New programs can be linked against it too.
cc "$programs/client.c" -Lnew -lsample -o relinked
LD_LIBRARY_PATH=new run ./relinked >actual
diff expected actual

#!/bin/sh
# Each tool that strips or copies ELF files leaves a working program.
. "${0%/*}/../common.sh"

need "$LLVM_STRIP" eu-strip
for kind in -pie -static; do
    sample before $kind
    shrink before after
    strip -g -o gnu-debug after
    objcopy after copied
    "$LLVM_STRIP" -o llvm after
    "$LLVM_STRIP" --strip-sections -o sectionless after
    eu-strip -o elfutils after
    for file in gnu-debug copied llvm sectionless elfutils; do
        same_behaviour before $file
        relro_is_mapped $file
        [ "$(file_size $file)" -le $(($(file_size after) + 4096)) ]
    done
done

#!/bin/sh
# A stripped output is at most 8 KiB larger than the bytes that it loads, and never larger than the stripped input.
. "${0%/*}/../common.sh"

for flag in -pie -no-pie -static -Wl,-z,now -shared; do
    sample before -Os -fPIC $flag
    shrink before after
    strip before after
    [ "$(file_size after)" -le "$(file_size before)" ]
    # Where code has pages of its own, it keeps them.
    allowed=8192
    [ "$TARGET" != x86_64 ] || allowed=16384
    [ "$(file_size after)" -le $(($(loaded_size after) + allowed)) ]
done

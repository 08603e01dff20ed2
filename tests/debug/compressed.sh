#!/bin/sh
# Compressed sections stay compressed, in the same way.
. "${0%/*}/../debug.sh"

sample before -g -gz
stays_true before -Oz
for name in info line str; do
    sections before.small | grep -Eq "^.debug_$name .* [A-Z]*C "
done

sample plain -g
objcopy --compress-debug-sections=zstd plain before
stays_true before -Oz
readelf -t before.small | grep -A 4 ' .debug_info$' | grep -q ZSTD

# A size that the packed bytes do not give.
offset=$(sections before | awk '$1 == ".debug_info" { print $4 }')
printf '\1\1' | dd of=before bs=1 seek=$((0x$offset + 11)) conv=notrunc
refuses before 'cannot unpack .debug_info'

# LLVM no longer reads GNU's older way.
objcopy --compress-debug-sections=zlib-gnu plain before
shrink before after -Oz --map=map
has_section after .zdebug_info
objcopy --decompress-debug-sections after unpacked
same_lines plain unpacked map

#!/bin/sh
# Compressed sections stay compressed, in the same way.
. "${0%/*}/../debug.sh"

sample before -g -gz
stays_true before -Oz
for name in info line str; do
    sections before.small | grep -Eq "^.debug_$name .* [A-Z]*C "
done

# LLVM no longer reads GNU's older way.
sample plain -g
objcopy --compress-debug-sections=zlib-gnu plain before
shrink before after -Oz --map=map
has_section after .zdebug_info
objcopy --decompress-debug-sections after unpacked
same_lines plain unpacked map

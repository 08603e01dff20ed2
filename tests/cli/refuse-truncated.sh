#!/bin/sh
# A file that is cut short is refused, wherever the cut is.
. "${0%/*}/../common.sh"

sample before
whole=$(file_size before)
for length in 20 63 64 200 3000 $((whole / 2)) $((whole - 64)) $((whole - 1)); do
    head -c $length before >short
    refuses short 'truncated|not an ELF'
done

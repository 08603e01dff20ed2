#!/bin/sh
# The output has a build ID of its own, of the same length, which follows its contents.
. "${0%/*}/../common.sh"

for style in sha1 md5 0x0123456789abcdef; do
    sample before -Wl,--build-id=$style
    shrink before small -Os
    shrink before smallest -Oz
    for file in before small smallest; do build_id $file; done >ids
    [ "$(sort -u ids | wc -l)" = 3 ]
    [ "$(awk '{ print length }' ids | sort -u | wc -l)" = 1 ]
done

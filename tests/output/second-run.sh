#!/bin/sh
# A second run succeeds and changes nothing, at either level, in place or not.
. "${0%/*}/../common.sh"

sample before
shrink before once
for level in -Os -Oz; do
    optimize $level once -o twice 2>stderr
    cmp once twice
    optimize $level twice
    cmp once twice
done

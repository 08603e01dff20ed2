#!/bin/sh
# pleat shrinks itself, and the result writes the same bytes.
. "${0%/*}/../common.sh"

cp "${PLEAT%/*}/tests/pleat-with-relocs" original
sample input
for level in -Os -Oz; do
    optimize $level original -o small
    [ "$(file_size small)" -lt "$(file_size original)" ]
    for file in input original; do
        ./original $level $file -o expected
        ./small $level $file -o actual
        cmp expected actual
    done
done

#!/bin/sh
# pleat shrinks itself, and the result writes the same bytes.
. "${0%/*}/../common.sh"

cp "${PLEAT%/*}/tests/pleat-with-relocs" original
sample input
for level in -Os -Oz; do
    "$PLEAT" $level original -o small
    [ "$(file_size small)" -lt "$(file_size original)" ]
    ./small $level original -o again
    cmp small again
    "$PLEAT" $level input -o expected
    ./small $level input -o actual
    cmp expected actual
done

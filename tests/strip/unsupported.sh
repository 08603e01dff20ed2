#!/bin/sh
# What cannot be shrunk is passed through with one line, and stripped if that was asked for.
. "${0%/*}/../common.sh"

"$triple-gcc" -g -O2 -I"$tests/cases" "$programs/sample.c" -o plain
echo '#!/bin/sh' >script
for file in plain script; do
    "$PLEAT" --skip-unsupported $file -o copy 2>stderr
    cmp $file copy
    [ "$(wc -l <stderr)" = 1 ]
    grep -q "^pleat: $file: not shrunk: .*; " stderr
    inode=$(stat -c %i $file)
    "$PLEAT" --skip-unsupported $file
    [ "$(stat -c %i $file)" = "$inode" ]
done
not "$PLEAT" --skip-unsupported missing

"$PLEAT_STRIP" plain -o ours
strip plain -o theirs
[ "$(sections ours | cut -d ' ' -f 1)" = "$(sections theirs | cut -d ' ' -f 1)" ]
no_new_complaints theirs ours
same_behaviour plain ours
"$PLEAT_STRIP" script

# Stripping would lose a payload.
{ cat plain && echo payload; } >packed
"$PLEAT_STRIP" packed -o copy
cmp packed copy

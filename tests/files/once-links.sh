#!/bin/sh
# Every hard link sees a file rewritten in place, as with strip. -o leaves the other links alone.
. "${0%/*}/../common.sh"

sample before
shrink before after
cp before first
ln first second
chmod 4750 first
optimize first
cmp second after
[ "$(stat -c '%h %a' first)" = '2 4750' ]

# Two names of one file in one call.
cp before first
ln -s first symbolic
optimize -j 3 first second symbolic
cmp second after

cp before first
optimize first -o second
cmp first before
cmp second after

# A device or a pipe is written to, not replaced.
"$PLEAT" before -o /dev/stdout | cmp - after
mkfifo pipe
cmp pipe after &
optimize before -o pipe
wait $!
[ -p pipe ]

#!/bin/sh
# Without -o each file is replaced. One that is refused does not stop the others.
. "${0%/*}/../common.sh"

sample before
shrink before after
cp before first
cp before second
echo text >other
status=0
"$PLEAT" first other second 2>stderr || status=$?
[ $status = 1 ]
[ "$(wc -l <stderr)" = 1 ]
cmp first after
cmp second after

cp before same
optimize same -o same
cmp same after

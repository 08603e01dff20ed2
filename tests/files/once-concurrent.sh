#!/bin/sh
# Runs on one file take turns, and a file that changes under pleat is left as its writer made it.
. "${0%/*}/../common.sh"

sample before
shrink before after
for links in 1 2; do
    cp before file
    if [ $links = 2 ]; then ln file other; fi
    runs=
    for _ in 1 2 3 4; do
        "$PLEAT" file &
        runs="$runs $!"
    done
    for process in $runs; do wait "$process"; done
    cmp file after
done

# The report goes to a pipe that holds less than it, so pleat waits there, after it has read the input.
sample file -static
mkfifo pipe
"$PLEAT" --report=pipe file 2>stderr &
{ cp before newer && mv newer file && cat >/dev/null; } <pipe
not wait $!
grep -q changed stderr
cmp file before

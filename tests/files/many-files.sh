#!/bin/sh
# Many files give the same bytes and the same messages, in the same order, for any -j.
. "${0%/*}/../common.sh"

sample before
shrink before after
for jobs in 1 5; do
    mkdir $jobs
    for n in 1 2 3 4 5 6; do
        cp before $jobs/good$n
        echo text >$jobs/bad$n
    done
    status=0
    (set +x && cd $jobs && "$PLEAT" -j $jobs --stats good1 bad1 good2 bad2 bad3 good[3-6] bad[4-6] >stdout 2>stderr) ||
        status=$?
    [ $status = 1 ]
    for n in 1 2 3 4 5 6; do cmp $jobs/good$n after; done
done
diff -r 1 5
[ "$(cut -d : -f 2 5/stderr | tr -d '\n')" = ' bad1 bad2 bad3 bad4 bad5 bad6' ]

# More files than the jobs that are tracked at once.
# shellcheck disable=SC2046 # Many names.
"$PLEAT" --skip-unsupported $(yes 1/bad1 | head -n 600) 2>stderr
[ "$(wc -l <stderr)" = 600 ]

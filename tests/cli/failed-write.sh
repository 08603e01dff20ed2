#!/bin/sh
# When the output cannot be written there is one message and status 1, the input is intact, and no part is left over.
. "${0%/*}/../common.sh"

mkdir folder
sample folder/before
cp folder/before copy
fails() {
    status=0
    "$@" || status=$?
    [ $status = 1 ]
    [ "$(wc -l <stderr)" = 1 ]
    [ "$(ls -A folder)" = before ]
    cmp folder/before copy
}
attempt() {
    "$PLEAT" "$@" 2>stderr
}
on_a_full_disk() (
    set +x
    trap '' XFSZ
    ulimit -f 2
    attempt "$@"
)
fails attempt folder/before -o folder/missing/after
grep -q folder/missing/after stderr
fails attempt folder/before -o folder
fails on_a_full_disk folder/before
fails on_a_full_disk folder/before -o folder/after

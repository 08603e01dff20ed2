#!/bin/sh
# After a full disk or a signal in the middle of the write, the file is whole and nothing is left over.
. "${0%/*}/../common.sh"

gcc -shared -fPIC "$programs/faults.c" -o faults.so
sample before
shrink before after
# meets FAULT STATUS WANTED [OPTION]...
meets() {
    fault=$1 wanted_status=$2 wanted=$3
    shift 3
    cp before folder/file
    status=0
    FAULT=$fault LD_PRELOAD=./faults.so "$PLEAT" folder/file "$@" 2>stderr || status=$?
    [ $status = "$wanted_status" ]
    cmp folder/file "$wanted"
    [ "$(ls -A folder)" = file ]
}
mkdir folder
for links in 1 2; do
    if [ $links = 2 ]; then ln folder/file other; fi
    meets full 1 before
    grep -q 'No space left.*; ' stderr
    meets full 1 before -o folder/new
    meets 15 143 after
done
meets '' 1 before -o /dev/full

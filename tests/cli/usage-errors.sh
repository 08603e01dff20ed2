#!/bin/sh
# A wrong command line gets a message and status 2, and changes nothing.
. "${0%/*}/../common.sh"

sample before
cp before copy
rejected() {
    status=0
    "$PLEAT" "$@" >stdout 2>stderr || status=$?
    [ "$status" = 2 ] || fail "status $status for: $*"
    [ -s stderr ]
    [ ! -s stdout ]
    [ ! -e after ]
    cmp before copy
}
rejected
rejected -o after
rejected before -o
rejected before copy -o after
rejected --no-such-option before
rejected -O3 before
rejected --limit=many before
rejected --limit=-1 before
rejected --limit=5x before
for option in --passes --skip-pass --print-after; do
    rejected "$option=no-such-pass" before
    grep -q no-such-pass stderr
done

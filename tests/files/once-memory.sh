#!/bin/sh
# When memory runs out there is one message, and the file is not passed through as if it were unsupported.
. "${0%/*}/../common.sh"

if is_sanitized; then skip "the sanitizers reserve too much address space"; fi
sample before -static
shrink before after
refusals=0
for megabytes in $(seq 14 2 60); do
    cp before file
    status=0
    # shellcheck disable=SC3045 # Every shell on Linux has this option.
    (set +x && ulimit -v $((megabytes * 1024)) && exec "$PLEAT" --skip-unsupported file 2>stderr) || status=$?
    case $status in
    0) cmp file after && break ;;
    1) grep -qi memory stderr && refusals=$((refusals + 1)) ;;
    127) ;; # Too little for the loader.
    *) fail "status $status in $megabytes MiB" ;;
    esac
    cmp file before
done
[ $refusals -gt 0 ]

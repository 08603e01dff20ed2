#!/bin/sh
# Every way of reaching data and of calling another file.
. "${0%/*}/../common.sh"

for flags in -mcmodel=small -mcmodel=large '-fPIC -fno-plt' '-fno-pie -no-pie -fno-plt' -mtraceback=full -mlongcall \
    -Wl,--no-toc-optimize -Wl,--plt-thread-safe,--plt-static-chain; do
    # shellcheck disable=SC2086
    sample before $flags
    survives before -Oz
done

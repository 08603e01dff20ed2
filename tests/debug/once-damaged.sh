#!/bin/sh
# Damaged debug information is rewritten or refused, and never crashes pleat.
. "${0%/*}/../debug.sh"

cc -g3 "$debuggee" -o sound
refused=0
for name in info abbrev line loclists rnglists macro; do
    sections sound | grep "^.debug_$name " >header || continue
    read -r _ _ _ offset size _ <header
    for seed in $(seq 12); do
        cp sound damaged
        awk -v seed="$seed" -v size=$((0x$size)) 'BEGIN {
            srand(seed)
            for (i = 0; i < 3; i++) printf "%d %o\n", rand() * (size < 600 ? size : 600), rand() * 256
        }' | while read -r at byte; do
            printf '%b' "\\0$byte" | dd of=damaged bs=1 seek=$((0x$offset + at)) conv=notrunc status=none
        done
        status=0
        limited "$PLEAT" damaged -o output 2>stderr || status=$?
        [ $status -le 1 ] || fail "status $status for .debug_$name and seed $seed"
        [ $status = 0 ] || grep -q '^pleat: damaged: .*; ' stderr
        refused=$((refused + status))
    done
done
[ $refused -gt 0 ]

#!/bin/sh
# --limit stops after that many changes, and every stage is a working program, so that a fault can be bisected.
. "${0%/*}/../common.sh"

sample before
shrink before unlimited -Oz
total=$(jq '[.passes[].changes] | add' report.json)
[ "$total" -gt 3 ]
for limit in 0 1 2 3 $((total / 2)) $((total - 1)); do
    rewrite before after -Oz --limit=$limit
    report "[.passes[].changes] | add <= $limit"
    same_behaviour before after
done
rewrite before after -Oz --limit=1000000
cmp after unlimited

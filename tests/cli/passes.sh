#!/bin/sh
# --passes runs exactly the passes named, in that order. Each listed pass works alone, and --skip-pass leaves it out.
. "${0%/*}/../common.sh"

sample before
rewrite before after --passes=none
report '.passes == []'
same_behaviour before after

"$PLEAT" --list-passes | awk '{ print $1 }' >names
grep -qx outline names
while read -r pass <&3; do
    rewrite before after --passes="$pass"
    report "[.passes[].name] == [\"$pass\"]"
    same_behaviour before after
    rewrite before after --skip-pass="$pass"
    report "all(.passes[]; .name != \"$pass\")"
    same_behaviour before after
done 3<names

backwards=$(tac names | paste -s -d ,)
shrink before after --passes="$backwards"
report "[.passes[].name] | join(\",\") == \"$backwards\""
same_behaviour before after

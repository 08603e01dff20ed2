#!/bin/sh
# --map leads from the address of a crash to the same instruction in the input, with or without debug information.
. "${0%/*}/../debug.sh"

cc -no-pie "$debuggee" -o before
shrink before after -Oz --map=map
[ "$(head -n 1 map)" = 'pleat-map 1' ]
for kind in code site shared data; do
    grep -Eq "^0x[0-9a-f]+ 0x[0-9a-f]+ 0x[0-9a-f]+ $kind [^ ]" map
done

# The lines are in order, and none overlaps the next.
grep '^0x' map | while read -r start size _; do
    [ $((start >= ${covered:-0})) = 1 ] || fail "$start lies inside the line before"
    covered=$((start + size))
done

# Each multiplication is one in the input too, and in the same function.
multiplications() {
    disassemble "$1" record | awk '$2 ~ /mul|madd/ { print "0x" $1 }' | sort
}
multiplications after >new
[ -s new ]
pairs map code 1 | sort | join new - | cut -d ' ' -f 2 | sort >old
multiplications before | diff - old

address_of() {
    symbols "$1" | awk -v name="$2" '$5 == name { sub("^0*", "0x", $1); print $1 }'
}
pairs map data 1 | grep -q "^$(address_of after state) "

# Neither the map nor debug information changes the code.
cc -no-pie -g "$debuggee" -o described
optimize -Oz described -o described.small
disassemble after >code.plain
disassemble described.small | diff code.plain -

# A file that stays as it is maps to itself.
optimize --map=map after -o again
awk '/^0x/ && $1 != $3 { exit 1 }' map
grep -q ' code ' map

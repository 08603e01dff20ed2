#!/bin/sh
# --keep takes patterns, can be repeated, and leaves the matching functions as they are.
. "${0%/*}/../common.sh"

size_of() {
    symbols "$1" | awk "/ FUNC .* $2\$/ { print \$2 }"
}
length() {
    disassemble "$@" | awk '$2 ~ /^(ret|blr)$/ { print NR; exit }'
}
sample before
shrink before after -Oz
[ "$(size_of after caller3)" -lt "$(size_of before caller3)" ]

survives before -Oz --keep='leaf[12]' --keep=caller3
for function in leaf1 leaf2 caller3; do
    is_rigid $function
    [ "$(length before.small $function)" = "$(length before $function)" ]
done
not is_rigid caller4
[ "$(size_of before.small caller4)" -lt "$(size_of before caller4)" ]

rewrite before after --keep='*'
not has_symbol after 'OUTLINED_FUNCTION_.*'
same_behaviour before after

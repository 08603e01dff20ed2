#!/bin/sh
# --keep takes patterns, can be repeated, and leaves the matching functions as they are.
. "${0%/*}/../common.sh"

length() {
    disassemble "$@" | awk '$2 ~ /^(ret|blr)$/ { print NR; exit }'
}
sample before
shrink before after -Oz
[ "$(function_size after caller3)" -lt "$(function_size before caller3)" ]

survives before -Oz --keep='leaf[12]' --keep=caller3
for function in leaf1 leaf2 caller3; do
    is_rigid $function
    [ "$(length before.small $function)" = "$(length before $function)" ]
done
not is_rigid caller4
[ "$(function_size before.small caller4)" -lt "$(function_size before caller4)" ]

rewrite before after --keep='*'
not has_symbol after 'OUTLINED_FUNCTION_.*'
same_behaviour before after

#!/bin/sh
# --keep takes patterns, can be repeated, and leaves the matching functions as they are.
. "${0%/*}/../common.sh"

sample before
shrink before after -Oz
is_outlined after leaf1

survives before -Oz --keep='leaf[12]' --keep=caller3
for function in leaf1 leaf2 caller3; do
    is_rigid $function
    not is_outlined before.small $function
    [ "$(symbols before.small | awk "/ $function\$/ { print \$2 }")" = \
        "$(symbols before | awk "/ $function\$/ { print \$2 }")" ]
done
not is_rigid leaf3
is_outlined before.small leaf3

rewrite before after --keep='*'
not has_symbol after 'OUTLINED_FUNCTION_.*'
same_behaviour before after

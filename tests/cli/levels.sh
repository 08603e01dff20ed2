#!/bin/sh
# -Os is the default, -Oz is smaller, and the last level given wins.
. "${0%/*}/../common.sh"

sample before
shrink before default
shrink before small -Oz -Os
shrink before smallest -Oz
cmp default small
[ "$(code_size smallest)" -lt "$(code_size small)" ]

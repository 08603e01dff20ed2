#!/bin/sh
# Differences between labels leave no relocation, so their function is rigid. The report says so, and the run goes on.
. "${0%/*}/../common.sh"

cc "$tests/cases/computed-goto.c" -o before
survives before -Oz
report '.rigid[] | select(.name == "by_int_diff") | .size > 0 and .reason != ""'
not is_outlined before.small by_int_diff

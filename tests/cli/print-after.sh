#!/bin/sh
# --print-after shows the code as that pass leaves it, and does not change the output.
. "${0%/*}/../common.sh"

sample before
shrink before quiet
optimize --print-after=outline before -o after >printed 2>&1
cmp quiet after
grep -q caller7 printed
grep -q OUTLINED_FUNCTION_ printed

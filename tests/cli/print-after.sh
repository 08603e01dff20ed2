#!/bin/sh
# --print-after shows the code as that pass leaves it, and does not change the output.
. "${0%/*}/../common.sh"

sample before
shrink before quiet --passes=relax,outline
optimize --passes=relax,outline --print-after=outline before -o after >printed 2>&1
cmp quiet after
grep -q caller7 printed
optimize --passes=relax,outline --print-after=relax before -o after >earlier
[ "$(grep -c ^function printed)" -gt "$(grep -c ^function earlier)" ]

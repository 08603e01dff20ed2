#!/bin/sh
# --stats tells what each pass saved, and does not change the output.
. "${0%/*}/../common.sh"

sample before
shrink before quiet
optimize --stats before -o after >stats 2>&1
cmp quiet after
grep -q 'outline.*[1-9]' stats

#!/bin/sh
# Success prints nothing, leaves the input alone and no stray file behind.
. "${0%/*}/../common.sh"

mkdir folder
sample folder/before
cp folder/before copy
"$PLEAT" folder/before -o folder/after >printed 2>&1
[ ! -s printed ]
cmp folder/before copy
[ "$(ls -A folder)" = "$(printf 'after\nbefore')" ]
same_behaviour folder/before folder/after

#!/bin/sh
# The relocation of a table's entry names its case plus its own offset, which in a long table lies beyond the code.
. "${0%/*}/../common.sh"

{
    echo 'SUBJECT(0) { switch (x * 37) {'
    seq 0 2999 | sed 's/.*/case &: return x + &;/'
    echo '} return 1; }'
    seq 7 | sed 's/.*/SUBJECT(&) { return &; }/'
} | build before -O0 -fPIE -pie
rewrite before after --passes=relax
same_behaviour before after
not is_rigid f0

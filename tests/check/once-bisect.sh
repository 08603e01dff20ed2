#!/bin/sh
# The bisect script finds the change after which a test starts to fail: here, that a function is gone.
. "${0%/*}/../common.sh"

bisect=$tests/../contrib/pleat-bisect
echo 'int spare(int x) { return x * 3; } int victim(int x) { return x * 5; } int main(void) { return 0; }' >unused.c
cc unused.c -o before
"$bisect" before "$triple-nm \$1 | grep -w victim" --passes=relax,prune >verdict
has_symbol before.good victim
not has_symbol before.bad victim
grep -q '^> *prune' verdict
optimize --passes=relax,prune "$(sed -n 's/ works and.*//p' verdict)" before -o good
cmp good before.good

not "$bisect" before true 2>stderr
grep -q 'passes with every change' stderr

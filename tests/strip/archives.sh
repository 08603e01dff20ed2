#!/bin/sh
# A stripped static library still links, with its groups, its long names and its other members.
. "${0%/*}/../common.sh"

cxx -g3 -c "$programs/sample.cc" -o a-member-with-a-long-name.o
echo 'static int hidden(void) { return 4; } int (*spare)(void) = hidden;' >spare.c
clang -g -c spare.c
printf odd >notes
"$triple-ar" rc libsample.a notes spare.o a-member-with-a-long-name.o
cxx -u spare libsample.a -o before
for option in --strip-debug --strip-unneeded --strip-all; do
    "$PLEAT_STRIP" $option libsample.a -o libsmall.a
    [ "$(file_size libsmall.a)" -lt $(($(file_size libsample.a) / 2)) ]
    [ "$("$triple-ar" t libsmall.a)" = "$("$triple-ar" t libsample.a)" ]
    [ "$("$triple-ar" p libsmall.a notes)" = odd ]
    cxx -u spare libsmall.a -o after
    has_symbol after spare
    same_behaviour before after
done

head -c $(($(file_size libsample.a) - 100)) libsample.a >short.a
cp short.a copy.a
not "$PLEAT_STRIP" short.a
cmp short.a copy.a

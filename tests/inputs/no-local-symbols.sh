#!/bin/sh
# -Wl,-x removes the names of static functions, and the marks on data in code.
. "${0%/*}/../common.sh"

for case in switch-tables.c fnptr-identity.c; do
    cc "$tests/cases/$case" -Wl,-x -o before
    survives_both_levels before
done

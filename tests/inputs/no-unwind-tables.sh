#!/bin/sh
# Without FDEs, functions are found from symbols alone. With neither, from the calls to them.
. "${0%/*}/../common.sh"

sample before -fno-asynchronous-unwind-tables -fno-unwind-tables
survives_both_levels before

cc "$tests/cases/ipa-ra.c" -fno-asynchronous-unwind-tables -fno-unwind-tables -Wl,-x -o bare
rewrite bare after -Oz
same_behaviour bare after

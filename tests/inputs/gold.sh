#!/bin/sh
# gold misplaces some relocations. Its output is either rewritten correctly or refused with that cause.
. "${0%/*}/../common.sh"

use_linker gold
sample pie -B gold
sample no-pie -B gold -no-pie
sample_cxx exceptions -B gold
for file in pie no-pie exceptions; do
    if "$PLEAT" $file -o after; then survives_both_levels $file; else refuses $file gold; fi
done

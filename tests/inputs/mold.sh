#!/bin/sh
# Each kind of executable from mold.
. "${0%/*}/../common.sh"

use_linker mold
for kind in -pie -no-pie -static; do
    sample "program$kind" -B mold $kind
    survives "program$kind" -Oz
done
sample_cxx exceptions -B mold
survives_both_levels exceptions

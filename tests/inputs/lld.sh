#!/bin/sh
# Each kind of executable from lld, which writes different section symbols when GCC drives it.
. "${0%/*}/../common.sh"

use_linker lld
for kind in -pie -no-pie -static; do
    sample "program$kind" -B lld $kind
    survives "program$kind" -Oz
done
clangxx -B lld "$programs/sample.cc" -Wl,-O2,--gc-sections,--icf=all -ffunction-sections -o folded
survives_both_levels folded

#!/bin/sh
# Each kind of executable from GNU ld.
. "${0%/*}/../common.sh"

for kind in -pie -no-pie -static; do
    sample "program$kind" $kind
    survives_both_levels "program$kind"
done

#!/bin/sh
# Expanding the calls must give back the instructions that went in.
. "${0%/*}/../common.sh"
. "$tests/check/plant.inc"

sample_cxx before
"$BUILD/tests/check/plant" paths nothing before
for fault in lost-store wrong-branch false-end wrong-body unbalanced-body; do
    is_caught paths $fault before 'changed what runs'
done

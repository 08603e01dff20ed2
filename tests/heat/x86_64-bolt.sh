#!/bin/sh
# The branch counts that a program writes once BOLT has instrumented it.
. "${0%/*}/../common.sh"
. "$tests/heat/profiled.inc"

need llvm-bolt-22
[ "$(uname -m)" = "$TARGET" ] || skip "BOLT's run-time library is the host's"
build_sides before
llvm-bolt-22 before --instrument --instrumentation-file="$PWD/branches.fdata" -o instrumented
for side in left right; do
    run ./instrumented $side 1000
    spares $side branches.fdata
done
reads_the_same branches.fdata

build_sides rebuilt -O1
rejects rebuilt branches.fdata 'does not fit'

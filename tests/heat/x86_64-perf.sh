#!/bin/sh
# What perf and perf2bolt really write: with call chains, with a header, with other fields, and with mangled names.
. "${0%/*}/../common.sh"
. "$tests/heat/profiled.inc"

need perf perf2bolt-22
build_sides before
record() { perf record --output perf.data --quiet --no-buildid-cache --event cpu-clock:u --freq 10000 "$@"; }
print_samples() { perf script --input perf.data "$@"; }
record ./before left 1 || skip "perf cannot record here"

record ./before left 5000000
print_samples >plain.perf
print_samples --header --no-demangle >mangled.perf
print_samples --fields ip,sym,symoff >short.perf
perf2bolt-22 --basic-events -p perf.data -o samples.fdata before
for profile in plain.perf mangled.perf short.perf samples.fdata; do spares left $profile; done
reads_the_same plain.perf
reads_the_same samples.fdata

print_samples --fields comm,ip,sym >no-offsets.perf
rejects before no-offsets.perf 'cannot understand line 1 '
rejects before perf.data 'not ASCII'

record -g ./before right 5000000
print_samples >chains.perf
spares right chains.perf
reads_the_same chains.perf

build_sides rebuilt -O1
for profile in plain.perf chains.perf samples.fdata; do rejects rebuilt $profile 'does not fit'; done

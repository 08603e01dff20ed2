#!/bin/sh
# Variables stay true where a compiler's outlining is undone, though its fragments set their callers' registers.
. "${0%/*}/../debug.sh"
. "$tests/debug/values.inc"

clang -Oz -g -no-pie "$debuggee" -o before
keeps_values before 50 -Oz --skip-pass=merge
[ "$(detail outline expanded)" -gt 0 ]

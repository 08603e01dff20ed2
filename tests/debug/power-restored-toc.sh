#!/bin/sh
# A caller's variables are true during a call to shared code that returns to a load of the TOC pointer.
. "${0%/*}/../debug.sh"
. "$tests/debug/values.inc"

cc -Os -g -no-pie "$debuggee" -o before
keeps_values before 50 -Oz
disassemble before.small second | grep -A 1 'bl .*OUTLINED_FUNCTION' | grep -q 'ld r2,'

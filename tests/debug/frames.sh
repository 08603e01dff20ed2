#!/bin/sh
# Without unwind tables, the rows stay in .debug_frame, and a backtrace works from every instruction.
. "${0%/*}/../debug.sh"

cc -g -no-pie -fno-asynchronous-unwind-tables -fno-unwind-tables "$debuggee" -o before
has_section before .debug_frame
stays_true before -Oz
has_section before.small .debug_frame

# GDB steps through all of `second`, and whatever that calls.
{
    printf '%s\n' 'break *second' continue
    for _ in $(seq 120); do printf '%s\n' backtrace stepi; done
    echo kill
} | debug before.small >session
grep -q '^#0 *OUTLINED_FUNCTION' session
[ "$(grep -c '^#[0-9] *main ' session)" = 120 ]

# Stripping in the same run gives the same code.
optimize -Oz --strip-debug before -o stripped
disassemble before.small >code
disassemble stripped | diff code -

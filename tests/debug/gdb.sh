#!/bin/sh
# GDB stops at a function and at a line, prints arguments and locals, steps, and sees through outlined code.
. "${0%/*}/../debug.sh"

says() {
    grep -Eq -- "$1" session || fail "GDB does not say $1: $(cat session)"
}

try() {
    "$@" -g -no-pie "$debuggee" -o before
    stays_true before -Os --passes=relax,outline
    is_outlined before.small first
    bodies=$(disassemble before.small first | sed -En 's/.* (bl|call) ([0-9a-f]+) <.?OUTLINED.*/break *0x\2/p' | sort -u)

    debug before.small >session <<END
break first
continue
$bodies
continue
backtrace
delete
break debuggee.c:$(line_of in_loop)
continue
print i
print marker
continue
print i
delete
break debuggee.c:$(line_of stepping)
continue
step
backtrace
finish
next
kill
END
    says 'Breakpoint 1, first \(count=(count@entry=)?3, step=(step@entry=)?11\)'
    says '^#0 +OUTLINED_FUNCTION_[0-9]+ \(\)'
    says '^#[12] +first '
    says "^#[23] +main .* at :$(line_of in_main)"
    says "Breakpoint [0-9.]+, first .* at :$(line_of in_loop)"
    says '^.1 = 0$'
    says '^.2 = 311$'
    says '^.3 = 1$'
    says "^#0 +original .* at :($(line_of in_original)|$(($(line_of in_original) - 1)))"
    says "^#1 +main .* at :$(line_of stepping)"
    says '^Value returned is .4 = [0-9]+$'
}

try cc -Os
try clang -O1
if full_matrix; then
    try cc -O0
    try cc -Og -gdwarf-4
    try clang -O0
    try cc -Os -fno-asynchronous-unwind-tables -fno-unwind-tables
fi

#!/bin/sh
# With -mharden-sls, a barrier follows every return, in shared code too. Other programs get none.
. "${0%/*}/../common.sh"
case $TARGET in ppc64*) skip "no compiler has -mharden-sls for $TARGET" ;; esac

# What follows each return.
after_returns() {
    disassemble "$1" | awk 'previous == "ret" { print $2 } { previous = $2 }' | sort -u
}

sample hardened -mharden-sls=all
for level in -Os -Oz; do
    survives hardened $level
    has_symbol hardened.small 'OUTLINED_FUNCTION_.*'
    after_returns hardened.small | grep -Ex 'int3|dsb' >barrier
    [ "$(after_returns hardened.small)" = "$(cat barrier)" ]
done

sample plain
shrink plain plain.small -Oz
after_returns plain.small | grep -Evqx 'int3|dsb'

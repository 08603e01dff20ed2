#!/bin/sh
# Code keeps pages of its own if it had them, and otherwise the file has no gaps.
. "${0%/*}/../common.sh"

cxx "$programs/sample.cc" -static -Wl,-z,separate-code -o separate
survives separate -Oz
segments separate.small | grep LOAD | grep -A 1 'R E' >loads
[ "$(grep -c '^ *LOAD *0x[0-9a-f]*000 ' loads)" = 2 ]

cxx "$programs/sample.cc" -static -Wl,-z,noseparate-code -o joined
survives joined -Oz
report '.after.padding < 512'

#!/bin/sh
# Code keeps pages of its own if it had them, and otherwise the file has no gaps.
. "${0%/*}/../common.sh"

sample_cxx separate -static -Wl,-z,separate-code
survives separate -Oz
segments separate.small | grep LOAD | grep -A 1 'R E' >loads
[ "$(grep -c '^ *LOAD *0x[0-9a-f]*000 ' loads)" = 2 ]

sample_cxx joined -static -Wl,-z,noseparate-code
survives joined -Oz
report '.after.padding < 512'

#!/bin/sh
# The nops that a linker leaves of relaxed sequences go, and so do its erratum stubs and unused veneers.
. "${0%/*}/../common.sh"

use_linker lld
sample before -B lld -fPIC
has_insn before caller0 ' nop$'
shrink before after -Oz --passes=relax
same_behaviour before after
not has_insn after caller0 ' nop$'

cc "$tests/cases/aarch64-errata-literals.c" -Wl,--fix-cortex-a53-843419 -o stubs
has_symbol stubs 'e843419.*'
shrink stubs after -Oz --passes=relax
same_behaviour stubs after
not has_symbol after 'e843419.*'

use_linker mold
sample veneers -B mold
has_symbol veneers '.*[$]thunk'
shrink veneers after -Oz --passes=relax
same_behaviour veneers after
[ "$(symbols after | grep -c '[$]thunk')" -lt $(($(symbols veneers | grep -c '[$]thunk') / 2)) ]

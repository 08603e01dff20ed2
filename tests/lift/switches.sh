#!/bin/sh
# The cases of a switch are outlined from, in each compiler's shapes of table.
. "${0%/*}/../common.sh"

for compiler_and_level in 'cc -O0' 'cc -O2' 'cc -Os' 'clang -O0' 'clang -O2'; do
    $compiler_and_level "$tests/cases/switch-tables.c" -o before
    survives before -Oz
    for function in narrow wide looped two twin_a; do not is_rigid $function; done
    # Unoptimized code may keep its variables below the stack pointer, where a call would overwrite them.
    [ "$TARGET/${compiler_and_level#* }" = x86_64/-O0 ] ||
        [ "$(insn_count before.small wide)" -lt "$(insn_count before wide)" ]
done

#!/bin/sh
# The debug information of an object file is true once it is linked, even where the linker discards a section.
. "${0%/*}/../objects.sh"

try() {
    "$@" -c "$debuggee" -o before.o
    shrink_object before.o after.o -Oz --skip-pass=fold
    no_new_dwarf_faults before.o after.o
    for kind in $(linkers); do
        use_linker "$kind"
        cc -B "$kind" -Wl,--gc-sections before.o -o before
        cc -B "$kind" -Wl,--gc-sections after.o -o after
        same_behaviour before after
        no_new_dwarf_faults before after
        debug after >session <<END
break debuggee.c:$(line_of in_loop)
continue
print marker
print state != 1
backtrace
kill
END
        grep -q '^.1 = 311$' session
        grep -q '^.2 = 1$' session
        grep -q "^#0 *first .* at :$(line_of in_loop)" session
        grep -q "^#1 *main .* at :$(line_of in_main)" session
        full_matrix || break
    done
}

try cc -g3 -gz
try clang -g -fPIE -ffunction-sections
if full_matrix; then
    try cc -gdwarf-4 -ffunction-sections -fno-asynchronous-unwind-tables -fno-unwind-tables
    try clang -gdwarf-4 -fPIE
fi

#!/bin/sh
# Debug information would be stale, so it is dropped, with one warning.
. "${0%/*}/../common.sh"

for flags in '-g' '-g3 -gz' '-gdwarf-4 -fno-asynchronous-unwind-tables -fno-unwind-tables'; do
    # shellcheck disable=SC2086 # Several flags.
    sample before $flags
    has_section before .debug_info
    "$PLEAT" before -o after 2>stderr
    [ "$(wc -l <stderr)" = 1 ]
    grep -q '^pleat: before: .*debug' stderr
    not has_section after '.*debug.*'
    survives before -Oz
done

# So would a link to a separate file of it.
objcopy --only-keep-debug before before.debug
objcopy --strip-debug --add-gnu-debuglink=before.debug before linked
survives linked -Os
not has_section linked.small .gnu_debuglink

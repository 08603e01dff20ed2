#!/bin/sh
# Debug information in another file would go stale, so the message gives the right order of steps.
. "${0%/*}/../debug.sh"

sample before -g
objcopy --only-keep-debug before before.debug
objcopy --strip-debug --add-gnu-debuglink=before.debug before linked
refuses linked 'run pleat first, and then objcopy'

# Stripping must leave the link true, unless it is told to remove it.
"$PLEAT_STRIP" linked -o stripped 2>stderr
grep -q 'not shrunk: .*run pleat first' stderr
has_section stripped .gnu_debuglink
[ "$(build_id stripped)" = "$(build_id before)" ]
shrink linked dropped -Oz --strip-debug -R .gnu_debuglink
not has_section dropped .gnu_debuglink

for version in 4 5; do
    sample split -gdwarf-$version -gsplit-dwarf
    refuses split 'without -gsplit-dwarf'
done

# In the right order, it is true.
stays_true before -Oz
objcopy --only-keep-debug before.small after.debug
same_lines before after.debug map

# An index can be made again.
clang -g -gpubnames "$programs/sample.c" -o indexed
shrink indexed after -Oz 2>stderr
grep -q 'warning: .*gdb-add-index' stderr
not has_section after .debug_names

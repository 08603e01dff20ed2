#!/bin/sh
# A flag is suggested only while it would still help.
. "${0%/*}/../common.sh"

{ echo 'char bytes[99]; char *pointers[] = {' && seq -f 'bytes + %g,' 98 && echo '};'; } >pointers.c
sample before pointers.c -rdynamic -falign-functions=16
optimize --stats before -o after >stats
for advice in 'pleat -Oz' 'pleat -s' 'try -Os' pack-relative-relocs -fno-unwind-tables -rdynamic; do
    grep -q -- "$advice" stats
done
sample before -Os -fno-asynchronous-unwind-tables -fno-unwind-tables
optimize --stats -Oz -s before -o after >stats
not grep -q 'to save more' stats

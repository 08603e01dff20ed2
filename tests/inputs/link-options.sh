#!/bin/sh
# Options that change the segments, the tables for the loader, or the PLT.
. "${0%/*}/../common.sh"

cc -fPIC -c "$programs/sample.c"
for flag in -Wl,-z,separate-code -Wl,-z,noseparate-code -Wl,-z,norelro -Wl,-z,now -Wl,-z,lazy -rdynamic \
    -Wl,--hash-style=sysv -Wl,--build-id=none -Wl,--no-relax -Wl,-z,max-page-size=4096 -Wl,--no-eh-frame-hdr; do
    cc sample.o $flag -o before
    survives before -Oz
done
sample before -fPIC -fno-plt
survives before -Oz
sample before -ffunction-sections -fdata-sections -Wl,--gc-sections
survives before -Oz

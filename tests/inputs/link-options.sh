#!/bin/sh
# Options that change the segments, the tables for the loader, or the PLT.
. "${0%/*}/../common.sh"

for flag in -Wl,-z,separate-code -Wl,-z,noseparate-code -Wl,-z,norelro -Wl,-z,now -Wl,-z,lazy -fno-plt -rdynamic \
    -Wl,--hash-style=sysv -Wl,--build-id=none -Wl,--no-relax -Wl,-z,max-page-size=4096 -Wl,--no-eh-frame-hdr; do
    sample before -fPIC $flag
    survives before -Oz
done
sample before -ffunction-sections -fdata-sections -Wl,--gc-sections
survives before -Oz

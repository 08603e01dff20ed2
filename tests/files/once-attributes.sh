#!/bin/sh
# A file rewritten in place keeps its extended attributes, with one link or with two.
. "${0%/*}/../common.sh"

need setfattr getfattr
sample before
setfattr -n user.probe before || skip "this file system has no extended attributes"
for links in 1 2; do
    cp before file$links
    if [ $links = 2 ]; then ln file2 other; fi
    setfattr -n user.origin -v 0x00ff41 file$links
    setfattr -n user.empty file$links
    getfattr -d -e hex file$links >wanted
    optimize file$links
    not cmp -s before file$links
    getfattr -d -e hex file$links | diff wanted -
done

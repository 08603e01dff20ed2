#!/bin/sh
# An object file shrinks, and links with GNU ld, lld and mold.
. "${0%/*}/../objects.sh"

# try LINK-DRIVER LINK-FLAG COMMAND...
try() {
    link=$1 flag=$2
    shift 2
    "$@" -c -o before.o
    shrink_object before.o after.o -Oz
    links_everywhere "$link" before.o after.o "$flag"
}

try cc -pie cc -fPIE "$programs/sample.c"
try cxx -Wl,--gc-sections cxx -fPIC "$programs/sample.cc"
if full_matrix; then
    try cc -no-pie cc -fno-pic "$programs/sample.c"
    try cc -pie cc -fPIC -fno-plt -fcommon "$programs/sample.c"
    try cc -Wl,--gc-sections cc -O0 -ffunction-sections -fdata-sections "$programs/sample.c"
    try cc -pie clang -fPIC "$programs/sample.c"
    try cxx -pie clangxx -fPIE "$programs/sample.cc"
fi

# A second run does no harm.
optimize -Oz after.o -o again.o
links_everywhere cxx before.o again.o

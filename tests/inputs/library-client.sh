#!/bin/sh
# A program that copies a library's data and gives its functions their addresses.
. "${0%/*}/../common.sh"

cc -shared -fPIC "$programs/library.c" -o libsample.so
cc "$programs/client.c" -L. -lsample -fno-pie -no-pie -Wl,-rpath,. -o before
rewrite before after -Oz
same_behaviour before after

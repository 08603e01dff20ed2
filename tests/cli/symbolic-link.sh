#!/bin/sh
# Rewriting a symbolic link in place rewrites the file that it names, as libraries are installed.
. "${0%/*}/../common.sh"

mkdir real
sample real/program
shrink real/program after
ln -s real/program link
optimize link
[ -L link ]
cmp real/program after

#!/bin/sh
# Compiled code is understood, switches included, and so is nearly all of the static C library.
. "${0%/*}/../common.sh"

sample dynamic
shrink dynamic after
for function in main choose leaf0 caller0; do not is_rigid $function; done

clang "$programs/sample.c" -o clang-program
shrink clang-program after
not is_rigid choose

sample_cxx static -static
survives static -Oz
report '.code.understood >= 0.95 * (.code.understood + .code.rigid)'

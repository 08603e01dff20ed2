#!/bin/sh
# C++ from both compilers, whose exception tables are encoded differently.
. "${0%/*}/../common.sh"

sample_cxx gcc-pie
survives_both_levels gcc-pie
cxx "$programs/sample.cc" -O0 -fno-pie -no-pie -o gcc-no-pie
survives_both_levels gcc-no-pie
clangxx "$programs/sample.cc" -o clang-pie
survives_both_levels clang-pie

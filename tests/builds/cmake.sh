#!/bin/sh
# The recipe for CMake.
. "${0%/*}/../common.sh"
. "$tests/builds/project.inc"

need cmake
cat >source/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 4.4)
project(sample C)
add_library(sample SHARED library.c)
add_executable(client client.c)
target_link_libraries(client sample)
install(TARGETS client sample DESTINATION .)
END
CC=$triple-gcc LDFLAGS=-Wl,--emit-relocs cmake -S source -B build -DCMAKE_SYSTEM_NAME=Linux \
    -DCMAKE_BUILD_TYPE=MinSizeRel -DCMAKE_STRIP="$(command -v pleat-strip)"
cmake --build build
cmake --install build --strip --prefix "$SCRATCH/root"
installed root/client root/libsample.so build/client build/libsample.so

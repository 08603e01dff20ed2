#!/bin/sh
# The recipes for CMake.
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

# As a step of the link. The installed program, whose search path CMake has edited, keeps its debug information.
cat >>source/CMakeLists.txt <<'END'
find_program(PLEAT pleat REQUIRED NO_CMAKE_FIND_ROOT_PATH)
target_link_options(client PRIVATE LINKER:--emit-relocs)
add_custom_command(TARGET client POST_BUILD COMMAND "${PLEAT}" $<TARGET_FILE:client> VERBATIM)
END
cmake -S source -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo -DCMAKE_EXE_LINKER_FLAGS=
cmake --build build
cmake --install build --prefix "$SCRATCH/debuggable"
has_section debuggable/client .note.pleat
has_section debuggable/client .debug_info
LD_LIBRARY_PATH=debuggable run debuggable/client | diff expected -

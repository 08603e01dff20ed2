#!/bin/sh
# The recipe for Meson.
. "${0%/*}/../common.sh"
. "$tests/builds/project.inc"

need meson ninja
cat >source/meson.build <<'END'
project('sample', 'c')
sample = shared_library('sample', 'library.c', install: true, install_dir: '/')
executable('client', 'client.c', link_with: sample, install: true, install_dir: '/')
END
cat >toolchain.ini <<END
[binaries]
c = '$triple-gcc'
[properties]
needs_exe_wrapper = true
END
cat >pleat.ini <<'END'
[binaries]
strip = 'pleat-strip'
[built-in options]
c_link_args = ['-Wl,--emit-relocs']
cpp_link_args = ['-Wl,--emit-relocs']
END
meson setup --cross-file toolchain.ini --cross-file pleat.ini --buildtype=minsize -Dstrip=true build source
meson install -C build --destdir "$SCRATCH/root"
installed root/client root/libsample.so build/client build/libsample.so

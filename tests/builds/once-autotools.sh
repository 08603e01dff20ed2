#!/bin/sh
# The recipe for autotools, with a library built by libtool.
. "${0%/*}/../common.sh"
. "$tests/builds/project.inc"

need autoreconf libtoolize
cat >source/configure.ac <<'END'
AC_INIT([sample], [1])
AM_INIT_AUTOMAKE([foreign no-dependencies])
LT_INIT
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
END
cat >source/Makefile.am <<'END'
lib_LTLIBRARIES = libsample.la
libsample_la_SOURCES = library.c
bin_PROGRAMS = client
client_LDADD = libsample.la
END
(
    cd source
    autoreconf --install
    ./configure --host="$triple" --prefix=/ LDFLAGS=-Wl,--emit-relocs STRIP=pleat-strip
    make install-strip DESTDIR="$SCRATCH/root"
)
installed root/bin/client root/lib/libsample.so source/.libs/client source/.libs/libsample.so
[ "$(file_size root/lib/libsample.a)" -lt "$(file_size source/.libs/libsample.a)" ]

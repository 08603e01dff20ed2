#!/bin/sh
# The recipes for Make: a step of the link, and install -s.
. "${0%/*}/../common.sh"
. "$tests/builds/project.inc"

cat >source/Makefile <<'END'
CFLAGS = -Os -fPIC
LDFLAGS += -Wl,--emit-relocs
.DELETE_ON_ERROR:

client: client.o libsample.so
	$(CC) $(LDFLAGS) client.o -L. -lsample -o $@
	pleat $@
libsample.so: library.o
	$(CC) $(LDFLAGS) -shared $^ -o $@
install: client
	install -D -s --strip-program=pleat-strip -t $(DESTDIR) client libsample.so
END
make -C source CC="$triple-gcc" DESTDIR=../root install
has_section source/client .note.pleat
installed root/client root/libsample.so source/client source/libsample.so

# The CPUs that the tests, the benchmarks and the demo cover.
TARGETS = aarch64 ppc64le ppc64 x86_64

AM_CPPFLAGS = -D_GNU_SOURCE -include config.h -I$(srcdir)/src -I$(srcdir)/arch $(DEPS_CFLAGS) $(CHECK_CFLAGS)
AM_CFLAGS = -std=gnu23 -Wall -Wextra $(WERROR) $(LTO)
# That is slow, so only pleat itself is linked so.
AM_LDFLAGS = -fno-lto
ARFLAGS = cr
LDADD = libpleat.a $(DEPS_LIBS)

bin_PROGRAMS = pleat
# Else each job's process would look up the same symbols again.
pleat_LDFLAGS = -Wl,-z,now
noinst_LIBRARIES = libpleat.a

# The included files add to these.
check_PROGRAMS =
TESTS =
EXTRA_DIST = quickstart package.json tests/lint-layers
CLEANFILES =

include sources.mk
include tests/local.mk
include tests/decoders/local.mk
include bench/local.mk
include install.mk
include lint.mk

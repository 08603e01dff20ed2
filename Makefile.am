# The CPUs that the tests, the benchmarks and the demo cover.
TARGETS = aarch64 ppc64le ppc64 x86_64

AM_CPPFLAGS = -D_GNU_SOURCE -include config.h -I$(srcdir)/src -I$(srcdir)/arch $(DEPS_CFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra $(WERROR)
ARFLAGS = cr
LDADD = libpleat.a $(DEPS_LIBS)

# Each local.mk adds to these.
noinst_LIBRARIES = libpleat.a
libpleat_a_SOURCES =
check_PROGRAMS =
TESTS =
EXTRA_DIST = quickstart docs README.md
CLEANFILES =

include src/local.mk
include src/passes/local.mk
include src/profile/local.mk
include src/report/local.mk
include arch/aarch64/local.mk
include arch/ppc64/local.mk
include arch/x86_64/local.mk
include tests/local.mk
include tests/decoders/local.mk
include bench/local.mk
include install.mk
include lint.mk

libpleat_a_SOURCES += src/unwind/stretches.c src/unwind/write_program.c

if HAVE_CHECK
check_PROGRAMS += tests/unit/cfi
TESTS += tests/unit/cfi
tests_unit_cfi_CFLAGS = $(AM_CFLAGS) $(CHECK_CFLAGS)
tests_unit_cfi_LDADD = $(LDADD) $(CHECK_LIBS)
endif

libpleat_a_SOURCES += src/passes/fold/cleanups.c
libpleat_a_SOURCES += src/passes/fold/fold.c src/passes/fold/fold.h src/passes/fold/pads.c src/passes/fold/pins.c
libpleat_a_SOURCES += src/passes/fold/redirect.c src/passes/fold/shape.c src/support/partition.c src/support/partition.h

if HAVE_CHECK
check_PROGRAMS += tests/unit/partition
TESTS += tests/unit/partition
tests_unit_partition_CFLAGS = $(AM_CFLAGS) $(CHECK_CFLAGS)
tests_unit_partition_LDADD = $(LDADD) $(CHECK_LIBS)
endif

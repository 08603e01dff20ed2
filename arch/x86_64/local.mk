libpleat_a_SOURCES += arch/x86_64/branches.c arch/x86_64/constants.c arch/x86_64/decode.c arch/x86_64/decode.h arch/x86_64/describe.c
libpleat_a_SOURCES += arch/x86_64/encode.c arch/x86_64/encode.h arch/x86_64/fields.c arch/x86_64/lift.h
libpleat_a_SOURCES += arch/x86_64/frames.c arch/x86_64/loops.c
libpleat_a_SOURCES += arch/x86_64/relax.c arch/x86_64/relocs.c arch/x86_64/shorten.c arch/x86_64/stack.c arch/x86_64/switch.c
libpleat_a_SOURCES += arch/x86_64/evaluate.c arch/x86_64/values.c arch/x86_64/values.h
libpleat_a_SOURCES += arch/x86_64/x86_64.c arch/x86_64/x86_64.h

if HAVE_CHECK
check_PROGRAMS += tests/unit/x86_64
TESTS += tests/unit/x86_64
tests_unit_x86_64_CFLAGS = $(AM_CFLAGS) $(CHECK_CFLAGS)
tests_unit_x86_64_LDADD = $(LDADD) $(CHECK_LIBS)
endif

check_PROGRAMS += tests/pleat-with-relocs
tests_pleat_with_relocs_SOURCES = $(pleat_SOURCES)
tests_pleat_with_relocs_LDFLAGS = -Wl,--emit-relocs

# The suites that are too long for every change; see docs/testing.md.
EXTRA_DIST += $(patsubst $(srcdir)/%,%,$(wildcard $(srcdir)/tests/long/*.c $(srcdir)/tests/long/*.py $(srcdir)/tests/long/drivers/*))
EXTRA_DIST += tests/long/run tests/long/fuzz contrib/pleat-bisect

# LONG chooses suites and jobs; see tests/long/run --help.
check-long: pleat$(EXEEXT)
	PYTHONDONTWRITEBYTECODE=1 $(srcdir)/tests/long/run --pleat=pleat$(EXEEXT) --targets='$(TARGETS)' $(LONG)

FUZZ_SECONDS = 3600
FUZZ_CC = clang-22
fuzz_coverage = inline-8bit-counters,pc-table
fuzz_flags = -O1 -gline-tables-only -fsanitize=address,undefined -fno-sanitize-recover=all

fuzz:
	$(MKDIR_P) fuzz && cd fuzz && { test -e Makefile || $(abs_srcdir)/configure --quiet CC='$(FUZZ_CC)' \
		CFLAGS='$(fuzz_flags) -fsanitize-coverage=$(fuzz_coverage)'; }
	$(MAKE) -C fuzz fuzzer
	cd fuzz && $(abs_srcdir)/tests/long/fuzz $(FUZZ_SECONDS) $(FUZZ)

# With coverage, fuzz.c would take the names of the counters from the compiler, and libFuzzer would see none.
fuzzer: libpleat.a $(pleat_OBJECTS) $(srcdir)/tests/long/fuzz.c
	$(AM_V_GEN)objcopy --redefine-sym main=pleat_main src/main.o fuzzer-main.o
	$(AM_V_CC)$(COMPILE) -O2 -fno-sanitize=all -fno-sanitize-coverage=$(fuzz_coverage) \
		-c $(srcdir)/tests/long/fuzz.c -o fuzzer.o
	$(AM_V_CCLD)$(LINK) -fsanitize=fuzzer -Wl,--wrap=_exit fuzzer.o fuzzer-main.o \
		$(filter-out src/main.o,$(pleat_OBJECTS)) $(LDADD) $(LIBS)

.PHONY: check-long fuzz

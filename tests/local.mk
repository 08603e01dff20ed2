# Unit and end-to-end tests.

include tests/unit/local.mk

check_PROGRAMS += tests/check/plant tests/pleat-with-relocs
tests_pleat_with_relocs_SOURCES = $(pleat_SOURCES)
tests_pleat_with_relocs_LDFLAGS = $(AM_LDFLAGS) -Wl,--emit-relocs

# Each script tests/FOLDER/NAME.sh and each program in tests/cases is a test for every target, unless its name starts
# with one target ("aarch64-"), with "power-" (both PowerPC targets) or with "once-" (the first target alone). It runs
# through a launcher in the build tree, which also works by hand: tests/on/TARGET/FOLDER/NAME.sh.test.
# TARGETS and ONLY choose among them: make check TARGETS=x86_64 ONLY='outline/% cli/keep.sh'.
ONLY = %
test_scripts = $(wildcard $(srcdir)/tests/*/*.sh)
end_to_end = $(patsubst $(srcdir)/tests/%,%,$(wildcard $(srcdir)/tests/cases/*.c $(srcdir)/tests/cases/*.cc) $(test_scripts))
prefix_of = $(filter aarch64 ppc64le ppc64 x86_64 power once,$(firstword $(subst -, ,$(notdir $(1)))))
prefixes_for = $(1) $(if $(filter ppc64%,$(1)),power) $(if $(filter $(firstword $(TARGETS)),$(1)),once)
launchers = $(foreach target,$(TARGETS),$(foreach test,$(filter $(ONLY),$(end_to_end)), \
	$(if $(filter-out $(call prefixes_for,$(target)),$(call prefix_of,$(test))),,tests/on/$(target)/$(test).test)))

TESTS += @LAUNCHERS@
distributed_scripts = $(patsubst $(srcdir)/%,%,$(test_scripts))
test_helpers = $(patsubst $(srcdir)/%,%,$(wildcard $(srcdir)/tests/*.sh $(srcdir)/tests/*/*.inc))
EXTRA_DIST += $(test_helpers) tests/cases tests/programs $(distributed_scripts)

tests/on/%.test: Makefile
	@$(MKDIR_P) $(@D)
	@stem=$*; test="'$(abs_srcdir)/tests/$${stem#*/}'"; \
	case $$stem in */cases/*) test="'$(abs_srcdir)/tests/cases/run' $$test" ;; esac; \
	printf '%s\n' '#!/bin/sh' "export TARGET=$${stem%%/*} SCRATCH='$(abs_builddir)/tests/on/$*.dir'" \
		"export BUILD='$(abs_builddir)'" "export PLEAT=\"\$${PLEAT:-$(abs_builddir)/pleat}\"" "exec $$test" >$@
	@chmod +x $@

include tests/long/local.mk

# A second build, under ThreadSanitizer, shrinks a large program for each CPU on several threads.
check-threads:
	$(MKDIR_P) threads && cd threads && { test -e Makefile || $(abs_srcdir)/configure --quiet CFLAGS='-Og -fsanitize=thread'; }
	$(MAKE) -C threads pleat
	$(MAKE) check PLEAT=$(abs_builddir)/threads/pleat ONLY='output/determinism.sh debug/once-threads.sh' TESTS='$$(launchers)'

.PHONY: check-threads

check_SCRIPTS = $(launchers)

clean-local:
	rm -rf tests/on threads

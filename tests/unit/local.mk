if HAVE_CHECK
unit_tests = tests/unit/cfi tests/unit/flow tests/unit/partition tests/unit/solver tests/unit/suffix_tree \
	tests/unit/threads tests/unit/x86_64
check_PROGRAMS += $(unit_tests)
TESTS += $(unit_tests)
endif
EXTRA_DIST += tests/unit/unit.h

tests_unit_cfi_LDADD = $(LDADD) $(CHECK_LIBS)
tests_unit_flow_LDADD = $(LDADD) $(CHECK_LIBS)
tests_unit_partition_LDADD = $(LDADD) $(CHECK_LIBS)
tests_unit_solver_LDADD = $(LDADD) $(CHECK_LIBS)
tests_unit_suffix_tree_LDADD = $(LDADD) $(CHECK_LIBS)
tests_unit_threads_LDADD = $(LDADD) $(CHECK_LIBS)
tests_unit_x86_64_LDADD = $(LDADD) $(CHECK_LIBS)

# Unit and end-to-end tests.

if HAVE_CHECK
check_PROGRAMS += tests/unit/suffix_tree
TESTS += tests/unit/suffix_tree
tests_unit_suffix_tree_CFLAGS = $(AM_CFLAGS) $(CHECK_CFLAGS)
tests_unit_suffix_tree_LDADD = $(LDADD) $(CHECK_LIBS)
endif

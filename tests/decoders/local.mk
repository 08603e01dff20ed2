# The mask tables against independent decoders, and against the instructions themselves.

check_PROGRAMS += tests/decoders/compare tests/decoders/words
EXTRA_DIST += tests/decoders/effects.c tests/decoders/effects.h \
    tests/decoders/execute-aarch64.s tests/decoders/execute-ppc64le.s

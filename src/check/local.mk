libpleat_a_SOURCES += src/check/check.c src/check/check.h src/check/checker.h src/check/code.c src/check/data.c
libpleat_a_SOURCES += src/check/decoder.c src/check/paths.c src/check/segments.c src/check/snapshot.c
libpleat_a_SOURCES += src/check/snapshot.h src/check/unwind.c

check_PROGRAMS += tests/check/plant

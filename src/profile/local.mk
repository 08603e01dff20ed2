libpleat_a_SOURCES += src/profile/fdata.c src/profile/perf.c src/profile/places.c src/profile/profile.c
libpleat_a_SOURCES += src/profile/profile.h src/profile/reader.h src/profile/records.c src/profile/trace.c
libpleat_a_SOURCES += src/support/demangle.h
dist_pkgdata_DATA = contrib/qemu-profile.c

libpleat_a_SOURCES += src/passes/merge/frame.c src/passes/merge/merge.c src/passes/merge/merge.h
libpleat_a_SOURCES += src/passes/merge/rewrite.c

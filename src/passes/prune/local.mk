libpleat_a_SOURCES += src/passes/prune/inline.c src/passes/prune/prune.c src/passes/prune/prune.h \
    src/passes/prune/slots.c

libpleat_a_SOURCES += src/support/base.h src/ir/regset.h src/ir/form.h
libpleat_a_SOURCES += src/support/memory.c src/support/memory.h src/support/suffix_tree.c src/support/suffix_tree.h

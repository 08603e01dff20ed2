libpleat_a_SOURCES += src/support/base.h src/ir/regset.h src/ir/form.h

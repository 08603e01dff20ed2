libpleat_a_SOURCES += arch/ppc64/build.c arch/ppc64/decode.c arch/ppc64/decode.h arch/ppc64/fields.c \
    arch/ppc64/insns-extended.def arch/ppc64/insns-float.def arch/ppc64/insns-prefixed.def \
    arch/ppc64/insns-primary.def arch/ppc64/insns-vector.def arch/ppc64/insns-vsx.def arch/ppc64/padding.c \
    arch/ppc64/ppc64.c arch/ppc64/ppc64.h arch/ppc64/prepare.c arch/ppc64/relax.c arch/ppc64/relocs.c \
    arch/ppc64/repair.c arch/ppc64/stubs.c arch/ppc64/switch.c arch/ppc64/units.c arch/ppc64/words.h \
    arch/ppc64/evaluate.c arch/ppc64/frames.c arch/ppc64/frames.h \
    arch/ppc64/recognize.c arch/ppc64/rows.c arch/ppc64/tables.c arch/ppc64/toc.c arch/ppc64/values.c arch/ppc64/values.h

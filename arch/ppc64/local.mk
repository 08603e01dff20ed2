libpleat_a_SOURCES += arch/ppc64/decode.c arch/ppc64/decode.h arch/ppc64/insns-extended.def \
    arch/ppc64/insns-float.def arch/ppc64/insns-prefixed.def arch/ppc64/insns-primary.def \
    arch/ppc64/insns-vector.def arch/ppc64/insns-vsx.def

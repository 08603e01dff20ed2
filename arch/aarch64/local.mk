libpleat_a_SOURCES += arch/aarch64/evaluate.c arch/aarch64/values.c arch/aarch64/values.h
libpleat_a_SOURCES += arch/aarch64/decode.c arch/aarch64/decode.h arch/aarch64/insns-control.def \
    arch/aarch64/insns-float.def arch/aarch64/insns-integer.def arch/aarch64/insns-memory.def \
    arch/aarch64/insns-simd.def
libpleat_a_SOURCES += arch/aarch64/aarch64.c arch/aarch64/aarch64.h arch/aarch64/build.c arch/aarch64/errata.c
libpleat_a_SOURCES += arch/aarch64/fields.c arch/aarch64/relax.c arch/aarch64/relocs.c arch/aarch64/stubs.c
libpleat_a_SOURCES += arch/aarch64/switch.c
libpleat_a_SOURCES += arch/aarch64/frames.c

libpleat_a_SOURCES += arch/x86_64/branches.c arch/x86_64/decode.c arch/x86_64/decode.h arch/x86_64/describe.c
libpleat_a_SOURCES += arch/x86_64/encode.c arch/x86_64/encode.h arch/x86_64/fields.c arch/x86_64/lift.h
libpleat_a_SOURCES += arch/x86_64/relocs.c arch/x86_64/shorten.c arch/x86_64/stack.c arch/x86_64/switch.c
libpleat_a_SOURCES += arch/x86_64/x86_64.c arch/x86_64/x86_64.h

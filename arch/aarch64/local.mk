libpleat_a_SOURCES += arch/aarch64/decode.h

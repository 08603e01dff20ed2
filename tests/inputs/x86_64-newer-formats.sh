#!/bin/sh
# What only recent assemblers and linkers write.
. "${0%/*}/../common.sh"

# No Zydis knows this opcode, so none can tell whether a call follows it.
cat >future.s <<'END'
.globl future
.type future, @function
future: .byte 0x0f, 0x04, 0xb8
    call main
    ret
.size future, . - future
.section .note.GNU-stack, "", @progbits
END
sample future future.s
refuses future 'cannot decode'

# The start-up files have ordinary relocations, which must not pass for all that there are.
use_linker lld
clang -B lld -no-pie -Wa,--crel,--allow-experimental-crel "$programs/sample.c" -o compact
refuses compact 'relocations in .crel'

#!/bin/sh
# What the back end computes from known values is what the CPU computes. Each operation runs once, on seeded operands.
. "${0%/*}/../common.sh"

awk 'function pick(list, all) { return all[1 + int(rand() * split(list, all, " "))] }
BEGIN {
    srand(1)
    numbers = "0 1 2 5 31 32 63 127 128 255 4095 32767 32768 65535 65536 0x7fff0000 0x7fffffff 0x80000000 " \
        "0xffffffff -1 -2 -128 -32768 -65536 (1L<<32) (1L<<62) (1L<<63) 0x0f0f0f0f0f0f0f0f"
    operations = "a+b a-b a&b a|b a^b a&~b a*b -a ~a a<<(b&7) a>>(b&7) a>>3 a<<5 a+(b<<2) a+K a&K a|K a^K K-a a>>2&15 " \
        "a<b a<=b a==b a>K a!=K a<b?a:b a>=b?a+1:~b a<b&&a>K a==K||b>K (a&b)!=0 a+b<0 a&16"
    for (i = 0; i < 400; i++) {
        type = pick("int8_t uint8_t int16_t uint16_t int32_t uint32_t int32_t int64_t uint64_t uint64_t")
        operation = pick(operations)
        gsub("K", pick(numbers), operation)
        printf "OPAQUE u64 op%d(u64 x, u64 y) { %s a = x, b = y; return %s; }\n", i, type, operation
        printf "OPAQUE u64 if%d(u64 x, u64 y) { %s a = x, b = y; if (%s) puts(\"so\"); return 1; }\n", i, type, operation
        arguments = pick(numbers) ", " pick(numbers)
        calls = calls sprintf("printf(\"%%lx %%lx\\n\", op%d(%s) & 0xffff, if%d(%s));\n", i, arguments, i, arguments)
    }
    print "int main(void) {\n" calls "}"
}' | sed 's/- -/-  -/; s/+-/+ -/' >operations.c
cc -w -fwrapv -O1 -include case.h operations.c -o before
shrink before after --passes=propagate
same_behaviour before after
[ "$(detail propagate branches)" -ge 200 ]
[ "$(detail propagate constants)" -ge 5 ]

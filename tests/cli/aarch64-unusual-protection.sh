#!/bin/sh
# Some kinds of hardening depend on addresses in ways that pleat cannot follow.
. "${0%/*}/../common.sh"
use_linker lld

clang -B lld -mbranch-protection=pac-ret+pc "$programs/sample.c" -o signs-pc
refuses signs-pc 'with the program counter'

echo '.section .memtag.globals.dynamic, "a"; .byte 1' >tags.s
sample tagged tags.s -Wa,--noexecstack
refuses tagged "Android's loader"

echo 'static volatile int counter = 1; int main(void) { return counter; }' >counter.c
clang -fsanitize=hwaddress -c counter.c
clang -B lld counter.o -Wl,--unresolved-symbols=ignore-all -o sanitized
refuses sanitized 'tagged global'

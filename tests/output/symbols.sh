#!/bin/sh
# The symbol table gives the addresses that the running program sees, and no function loses its name.
. "${0%/*}/../common.sh"

cat >addresses.c <<'END'
#include <stdio.h>
extern char leaf3[], caller5[], counter[], main[], _end[], _edata[], __bss_start[], __init_array_end[];
const char constant[] = "constant";
char variable[] = "variable";
#define SHOW(name) printf("%016lx " #name "\n", (unsigned long)name);
__attribute__((destructor)) static void show(void) {
    SHOW(leaf3) SHOW(caller5) SHOW(main) SHOW(counter) SHOW(constant) SHOW(variable)
    SHOW(_end) SHOW(_edata) SHOW(__bss_start) SHOW(__init_array_end)
}
END
sample before addresses.c -w -fno-pie -no-pie
shrink before after -Oz
run ./after | grep -E '^[0-9a-f]{16} ' | sort >seen
[ "$(wc -l <seen)" = 10 ]
symbols after | awk '{ print $1, $5 }' | sort | comm -23 seen - >wrong
[ ! -s wrong ] || fail "not in the symbol table: $(cat wrong)"

for function in leaf0 leaf7 caller0 choose compare start; do has_symbol after $function; done
[ "$(function_size after caller0)" -gt 0 ]
[ "$(function_size after caller0)" -lt "$(function_size before caller0)" ]

#!/bin/sh
# An absolute symbol inside the program may be an address or a size, so the file is refused if that place would move.
. "${0%/*}/../common.sh"

# bounded_by EXPRESSION
bounded_by() {
    echo "SECTIONS { .numbers : { first = $1; *(.numbers) } } INSERT AFTER .data; room = 0x40; device = 0x7f000000;" >layout.ld
    build before -fPIC -no-pie -Wl,-T,layout.ld <<'END'
__attribute__((used, section(".numbers"))) static uint32_t array[2] = { 5, 6 };
extern uint32_t first[], room[], device[];
static uint32_t *volatile values[] = { first, room, device };
#define DEFINE(n) SUBJECT(n) { MIX(x); x += *values[0] + (uintptr_t)values[1] + (uintptr_t)values[2]; MIX(x); return x + n; }
REP8(DEFINE)
END
}
bounded_by .
survives before -Oz
bounded_by 'ABSOLUTE(.)'
refuses before 'absolute symbol first'

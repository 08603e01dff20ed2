#!/bin/sh
# A pointer to the end of an array may equal the address of whatever follows. It moves with the array.
. "${0%/*}/../common.sh"

cat >layout.ld <<'END'
SECTIONS { numbers : { *(numbers) } } INSERT BEFORE .init;
END
build before -fPIC -no-pie -Wl,-T,layout.ld <<'END'
__attribute__((used, section("numbers"), aligned(64))) static const uint32_t array[16] = { 1, 2, 3, [15] = 4 };
extern const uint32_t __start_numbers[], __stop_numbers[];
static const uint32_t *volatile end = __stop_numbers;
#define DEFINE(n) SUBJECT(n) { MIX(x); x += (end - __start_numbers) + __stop_numbers[-1]; MIX(x); return x + n; }
REP8(DEFINE)
END
survives_both_levels before

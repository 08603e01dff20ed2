#!/bin/sh
# POWER10 code, alone and mixed with older code, through each kind of stub that the linkers make for it.
. "${0%/*}/../common.sh"

export QEMU_CPU=power10
use_linker lld
echo 'unsigned old_total; unsigned old(unsigned x) { return old_total += x; }' >old.c
cc -c old.c
cat >subjects.c <<'END'
unsigned old(unsigned);
static uint32_t total;
#define DEFINE(n) SUBJECT(n) { total += x + n; MIX(x); return old(x) + total + printf("%d", n); }
REP8(DEFINE)
END
for flags in '' -Wl,--no-power10-stubs '-B lld' '-B lld -Wl,--no-power10-stubs' -static -mrop-protect; do
    # shellcheck disable=SC2086
    build before -mcpu=power10 old.o $flags <subjects.c
    rewrite before before.small -Oz
    still_works before
    # GNU ld's older stubs reach only 32 KiB, so all the code between one and its callee is rigid.
    [ "$flags" = -Wl,--no-power10-stubs ] || [ "$(code_size before.small)" -lt "$(code_size before)" ]
done

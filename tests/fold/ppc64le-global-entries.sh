#!/bin/sh
# A stub that puts a function's address in r12 goes on to that function's global entry, and not to its twin's.
. "${0%/*}/../common.sh"

export QEMU_CPU=power10
cat >twins.c <<'END'
#include "driver.h"
uint32_t total;
#define TWIN(n) uint32_t twin##n(uint32_t x) { MIX(x); return total += x; }
REP8(TWIN)
END
cc -fno-ipa-icf -c twins.c
build before -mcpu=power10 twins.o <<'END'
#define DEFINE(n) uint32_t twin##n(uint32_t); SUBJECT(n) { return twin##n(x) + n; }
REP8(DEFINE)
END
has_insn before '.*long_branch.*twin3' 'pla r12'
survives before -Oz --passes=fold
[ "$(detail fold stub)" -ge 7 ]

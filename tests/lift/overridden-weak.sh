#!/bin/sh
# A weak function that lost to a strong one leaves code and an FDE with no symbol.
. "${0%/*}/../common.sh"

cat >weak.c <<'END'
#include "driver.h"
#define DEFINE(n) __attribute__((weak)) SUBJECT(n) { MIX(x); return callee(x) - n; }
REP8(DEFINE)
END
build before weak.c <<'END'
#define DEFINE(n) SUBJECT(n) { MIX(x); return callee(x) + n; }
DEFINE(1) DEFINE(2) DEFINE(5)
END
survives_both_levels before

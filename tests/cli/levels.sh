#!/bin/sh
# -Os is the default, -Oz is smaller, and the last level given wins.
. "${0%/*}/../common.sh"

build before <<'END'
#define DEFINE(n) SUBJECT(n) { for (uint32_t i = 0; i < p[1]; i++) for (uint32_t j = 0; j < p[2]; j++) { MIX(x); MIX(x); x = callee(x + n); } return x; }
REP8(DEFINE)
END
shrink before default
shrink before small -Oz -Os
shrink before smallest -Oz
cmp default small
[ "$(code_size smallest)" -lt "$(code_size small)" ]

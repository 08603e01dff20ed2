#!/bin/sh
# Callers of two equal functions differ if another file can override one of those.
. "${0%/*}/../common.sh"

cat >library.c <<'END'
#include "case.h"
#define DEFINE(n) \
    uint32_t hook##n(uint32_t x) { MIX(x); return x; } \
    uint32_t call##n(uint32_t x) { return hook##n(x) + 1; }
DEFINE(0) DEFINE(1)
END
cat >client.c <<'END'
#include "case.h"
uint32_t call0(uint32_t), call1(uint32_t);
uint32_t hook1(uint32_t x) { return x; }
int main(void) { CHECK(call0(4) == ref(4) + 1 && call1(4) == 5); }
END
cc -shared -fPIC -fno-ipa-icf library.c -o original.so
shrink original.so libsample.so --passes=fold
[ "$(detail fold stub)" = 1 ]
not same_code libsample.so hook0 hook1
cc client.c -L. -lsample -Wl,-rpath,. -o client
run ./client

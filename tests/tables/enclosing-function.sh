#!/bin/sh
# A program that asks the unwinder where a function starts keeps an FDE for each.
. "${0%/*}/../common.sh"

cat >before.c <<'END'
#include "case.h"
#include <unwind.h>
static OPAQUE void *caller(void) { return _Unwind_FindEnclosingFunction(__builtin_return_address(0)); }
#define DEFINE(n) static OPAQUE void f##n(void) { printf("%d\n", n + 2 * (caller() == (void *)f##n)); }
#define CALL(n) f##n();
REP8(DEFINE)
int main(void) { REP8(CALL) }
END
for flags in -pie -static; do
    cc "$flags" before.c -o before
    optimize before -o after
    same_behaviour before after
done

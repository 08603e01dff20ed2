#!/bin/sh
# A function whose address is taken keeps it, as a jump. Those that return two such addresses are not twins.
. "${0%/*}/../common.sh"

cat >before.c <<'END'
#include "case.h"
typedef uint32_t (*function)(uint32_t);
#define DEFINE(name) static OPAQUE uint32_t name(uint32_t x) { MIX(x); MIX(x); return x; }
DEFINE(in_code_a) DEFINE(in_code_b) DEFINE(in_data_a) DEFINE(in_data_b)
static OPAQUE function get_a(void) { return in_code_a; }
static OPAQUE function get_b(void) { return in_code_b; }
static volatile function table[] = { in_data_a, in_data_b };
int main(void) {
    volatile function all[] = { get_a(), get_b(), table[0], table[1] };
    for (int i = 0; i < 4; i++) {
        CHECK(all[i](i) == ref(ref(i)));
        for (int j = 0; j < i; j++)
            CHECK(all[i] != all[j]);
    }
}
END
for flags in -pie -no-pie; do
    cc "$flags" before.c -o before
    survives before --passes=fold
    [ "$(detail fold stub)" -ge 3 ] || [ "$TARGET" = ppc64 ] # There, the address is that of a descriptor.
    not same_code before.small get_a get_b
done

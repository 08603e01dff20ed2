#!/bin/sh
# A linker rewrites the sequences that reach thread-local storage, so they stay whole.
. "${0%/*}/../objects.sh"

cat >tls.c <<'END'
#include <stdio.h>
__thread unsigned counter = 1;
static __thread unsigned own = 2;
volatile unsigned state = 1;
#define STIR state *= 9; state ^= state >> 3; state += 77; state ^= state << 7; state *= 5; state ^= state >> 2;
#define BOTH(n) \
    __attribute__((noinline)) unsigned local##n(void) { counter += own += n; STIR return counter; } \
    __attribute__((noinline)) unsigned plain##n(void) { STIR return n; }
BOTH(1) BOTH(2) BOTH(3) BOTH(4)
int main(void) {
    unsigned sum = local1();
    sum += plain1(), sum += local2(), sum += plain2(), sum += local3(), sum += plain3(), sum += local4(), sum += plain4();
    printf("%u %u\n", sum, state);
}
END
for model in global-dynamic $(full_matrix && echo initial-exec local-exec); do
    cc -fPIC -g -ftls-model="$model" -c tls.c -o before.o
    shrink_object before.o after.o -Oz
    is_rigid local1
    not is_rigid plain1
    links_everywhere cc before.o after.o
    readelf -r after.o | grep -c 'TLS\|TPOFF\|TPREL' >count
    readelf -r before.o | grep -c 'TLS\|TPOFF\|TPREL' | diff count -
done

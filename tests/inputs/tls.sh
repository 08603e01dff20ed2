#!/bin/sh
# Each model and dialect of thread-local storage, in a library and as each linker relaxes it in a program.
. "${0%/*}/../common.sh"

cat >variables.c <<'END'
__thread unsigned elsewhere = 11;
END
cat >subjects.c <<'END'
#include "driver.h"
extern __thread unsigned elsewhere;
__thread int zeroed;
static __thread unsigned first = 3, second __attribute__((aligned(64))) = 5;
static __thread char far[70000];
#define DEFINE(n) SUBJECT(n) { \
    MIX(x); first += x; second ^= first; far[69999] += x; zeroed += second; elsewhere += zeroed; \
    return x + elsewhere + far[69999] + (uintptr_t)&second % 64 + n; }
REP8(DEFINE)
END
cc -c "$programs/driver.c"
cc -shared -fPIC variables.c -o libvariables.so

case $TARGET in
aarch64) dialects='-mtls-dialect=desc -mtls-dialect=trad' ;;
x86_64) dialects='-mtls-dialect=gnu -mtls-dialect=gnu2' ;;
*) dialects=-fPIC ;;
esac
for flag in $dialects -ftls-model=initial-exec; do
    cc -c -fPIC "$flag" subjects.c
    for name in bfd lld mold; do
        has_linker $name || continue
        # Only GNU ld has aarch64's traditional dialect.
        [ "$flag" != -mtls-dialect=trad ] || [ $name = bfd ] || continue
        use_linker $name
        cc -B $name driver.o subjects.o -L. -lvariables -Wl,-rpath,. -o program
        survives program -Oz

        cc -B $name -shared subjects.o -L. -lvariables -Wl,-rpath,. -o original.so
        cp original.so libsubjects.so
        cc driver.o -L. -lsubjects -Wl,-rpath,. -o client
        run ./client >expected
        shrink original.so libsubjects.so -Oz
        run ./client >actual
        diff expected actual
    done
done

cc driver.o -ftls-model=local-exec subjects.c variables.c -fno-pie -no-pie -o local
survives local -Oz

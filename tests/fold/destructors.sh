#!/bin/sh
# No program can take a destructor's address, so equal ones need no stub. Other virtual functions do.
. "${0%/*}/../common.sh"

cat >before.cc <<'END'
#include "case.h"
static volatile uint32_t v = 1;
struct Base { virtual ~Base() {} virtual void fooD0() = 0; virtual void bar() = 0; };
#define STIR { uint32_t x = v; MIX(x); v = x; }
#define DEFINE(T) struct T : Base { OPAQUE ~T() STIR OPAQUE void bar() { STIR v = v + 1; } void fooD0() {} };
DEFINE(A) DEFINE(B)
int main() {
    Base *volatile all[] = { new A, new B };
    for (Base *object : all) { object->bar(); delete object; printf("%x\n", v); }
}
END
for flags in -pie -no-pie; do
    cxx "$flags" before.cc -o before
    survives before --passes=fold
    same_code before.small _ZN1AD1Ev _ZN1BD1Ev
    [ "$TARGET" = ppc64 ] || not same_code before.small _ZN1A3barEv _ZN1B3barEv # There, descriptors differ.
done

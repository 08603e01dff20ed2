#!/bin/sh
# Clang's relative vtables hold distances to functions, and to the GOT slot of the type's description.
. "${0%/*}/../common.sh"
use_linker lld

cat >classes.cc <<'END'
#include "case.h"
struct base { virtual uint32_t f(uint32_t x) { return x; } };
template <int n> struct derived : base { uint32_t f(uint32_t x) override { MIX(x); return x + n; } };

// The C++ library has ordinary vtables, so this finds the name by itself.
OPAQUE static void show(base *object)
{
    const int *table = *(const int **)object;
    const char *const *type = *(const char *const **)((const char *)table + table[-1]);
    printf("%s %u\n", type[1], object->f(5));
}

#define SHOW(n) { derived<n> object; show(&object); }
int main() { REP8(SHOW) }
END
for kind in -pie -no-pie; do
    clangxx -B lld -fPIC $kind -fexperimental-relative-c++-abi-vtables classes.cc -o before
    survives before -Oz
done

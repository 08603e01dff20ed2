#!/bin/sh
# Another file may replace a weak function or a group's copy, and a program may interpose an exported one.
. "${0%/*}/../objects.sh"

cat >shared.h <<'END'
extern volatile unsigned state;
#define STIR state *= 9; state ^= state >> 3; state += 77; state ^= state << 7; state *= 5; state ^= state >> 2;
inline __attribute__((noinline)) unsigned grouped() { STIR STIR STIR STIR return state; }
extern "C" unsigned weak(), strong(), exported(), twin(), all();
END
cat >library.cc <<'END'
#include "shared.h"
volatile unsigned state = 1;
extern "C" unsigned missing() __attribute__((weak));
__attribute__((weak)) unsigned weak() { STIR return 1; }
unsigned strong() { STIR return 1; }
unsigned exported() { STIR return 2; }
unsigned twin() { STIR return 2; }
unsigned all() { STIR return (missing ? missing() : 0) + weak() + strong() * 10 + exported() * 100 + twin() * 1000; }
unsigned use() { STIR return grouped(); }
END
cat >main.cc <<'END'
#include "shared.h"
#include <cstdio>
unsigned use();
unsigned weak() { return 7; }
#ifdef INTERPOSE
unsigned exported() { return 8; }
#endif
int main() { unsigned sum = all(); use(); printf("%u %u\n", sum, grouped()); }
END

cxx -fPIC -fno-ipa-icf -c library.cc -o before.o
shrink_object before.o after.o -Oz
readelf -g after.o | grep -q 'COMDAT.*grouped'
cxx -fPIE -c main.cc -o main.o
links_everywhere cxx before.o after.o main.o
grep -q '^2217 ' actual

cxx -shared after.o -o libafter.so
cxx -DINTERPOSE main.cc ./libafter.so -o client
run ./client | grep -q '^2817 '

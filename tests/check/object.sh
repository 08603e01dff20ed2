#!/bin/sh
# Each kind of mistake in an object file is caught, by the check that is meant for it.
. "${0%/*}/../common.sh"
. "$tests/check/plant.inc"

cat >object.cc <<'END'
extern "C" int first(int), second(int);
static volatile int counter;
static int local(int x) { return counter = first(x) + counter; }
[[gnu::used, gnu::section("pointers")]] static int (*pointers[])(int) = { local, second };
[[gnu::noinline]] inline int grouped(int x) { return second(x) + 1; }
int catches(int x) { try { return grouped(x); } catch (int n) { return n; } }
void stores(int *p) { *p = 1; }
END
cxx -fno-reorder-blocks-and-partition -c object.cc
"$BUILD/tests/check/plant" object nothing object.o

is_caught object callee object.o 'leads an instruction to the wrong place'
is_caught object addend object.o 'leads an instruction to the wrong place'
is_caught object type object.o 'of the wrong type'
is_caught object stray object.o 'lacks a relocation'
is_caught object pointer object.o 'data holds the wrong address'
is_caught object import object.o 'names another symbol'
is_caught object lost object.o 'lost, new or of another type'
is_caught object personality object.o 'unwind data has a wrong relocation'
is_caught object frame object.o 'lost its unwind data'
is_caught object symbol object.o 'symbol has the wrong value'
is_caught object binding object.o 'another name or kind'
is_caught object group object.o 'other members'
is_caught object instruction object.o 'not the one that was meant'

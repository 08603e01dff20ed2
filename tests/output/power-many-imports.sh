#!/bin/sh
# A large .plt lies before .data and has no contents. It takes no room in the output, and still binds lazily.
. "${0%/*}/../common.sh"

seq 1100 | sed 's/.*/int import&(void) { return &; }/' >library.c
cc -O0 -shared -fPIC library.c -o library.so
{
    echo '#include "case.h"'
    seq 1100 | sed 's/.*/int import&(void);/'
    echo 'int total = 1; int main(void) {'
    seq 1100 | sed 's/.*/total += import&();/'
    echo 'return printf("%d", total) < 0; }'
} >main.c
cc -O0 main.c ./library.so -Wl,-z,lazy -o before
survives before --passes=relax
[ "$(file_size before.stripped)" -le $(($(loaded_size before.stripped) + 8192)) ]

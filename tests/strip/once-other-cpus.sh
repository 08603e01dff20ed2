#!/bin/sh
# pleat-strip strips files for CPUs that pleat cannot shrink, of either class and byte order.
. "${0%/*}/../common.sh"

need "$CLANG" "$LLD" "$LLVM_STRIP"
echo 'int g; static int f(int x) { return x + g; } int _start(void) { return f(2); }' >start.c
for cpu in armv7a riscv64 mips i386; do
    "$CLANG" --target=$cpu-linux-gnu -g -c start.c
    "$LLD" start.o -o program
    "$PLEAT_STRIP" program -o ours
    "$LLVM_STRIP" --strip-all-gnu program -o theirs
    [ "$(sections ours | cut -d ' ' -f 1)" = "$(sections theirs | cut -d ' ' -f 1)" ]
    [ "$(readelf -x .text ours)" = "$(readelf -x .text program)" ]

    "$PLEAT_STRIP" --strip-debug start.o
    not has_section start.o .debug_info
    "$LLD" start.o -o relinked
    [ "$(readelf -x .text relinked)" = "$(readelf -x .text program)" ]
done

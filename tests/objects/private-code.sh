#!/bin/sh
# Code in another section may be a part of the function that calls it or jumps to it, and then follows no ABI.
. "${0%/*}/../objects.sh"

cc -c "$programs/driver.c"

# try COMPILER FLAG...
try() {
    "$@" -include driver.h -c -o before.o
    cc before.o driver.o -o before
    for level in -Os -Oz; do
        rewrite before.o after.o $level
        cc after.o driver.o -o after
        same_behaviour before after
    done
}

case $TARGET in
aarch64)
    # Clang's fragments reach into their caller's frame.
    cat >fragments.c <<'END'
OPAQUE uint32_t use(volatile uint32_t *a, uint32_t x) { return a[0] * 3 + a[1] + a[2] + x; }
#define ROUND(k) DIFFER(k); a[0] = x; a[1] = x + 1; a[2] = x ^ 5; x = callee(x); x += a[1]; x ^= a[2]; x += a[0]; \
    x = callee(callee(use(a, callee(x))));
#define DEFINE(n) SUBJECT(n) { volatile uint32_t a[3]; DIFFER(n); INNER8(ROUND) return x; }
REP8(DEFINE)
END
    try clang -Oz -ffunction-sections fragments.c
    has_symbol before.o OUTLINED_FUNCTION_0
    ;;
ppc64*)
    # GCC passes a return address in r0 to the linker's routine, so no site may park its own there.
    {
        echo ".include \"$TARGET.inc\""
        for n in 0 1 2 3 4 5 6 7; do
            echo "proc f$n; mflr 0; addi 3,3,$n; mix; mix; addi 3,3,$n; bl _savegpr0_29; stdu 1,-144(1)"
            echo "bl callee; nop; addi 1,1,144; b _restgpr0_29; endproc f$n"
        done
    } >routines.s
    try cc routines.s
    ;;
x86_64)
    # A leaf keeps an array in the red zone while its other parts run.
    cat >parts.c <<'END'
#define ROUND(k) DIFFER(k); MIX(x);
#define DEFINE(n) SUBJECT(n) { volatile uint32_t a[4] = { x, n, 3, 4 }; \
    if (x & 1) { INNER8(ROUND) } \
    return x + a[0] + a[1] + a[2] + a[3]; }
REP8(DEFINE)
END
    try clang -fbasic-block-sections=all parts.c
    try clang -fbasic-block-sections=all parts.c -mno-red-zone
    ;;
esac
report '.after.code < .before.code'

#!/bin/sh
# A return may be a jump to some other function, which reads the registers that the callers do not.
. "${0%/*}/../common.sh"

case $TARGET in ppc64*) skip "a return goes through the link register, which the function needs to come back" ;; esac

# through SETUP JUMP: hop(&f, a) runs f(a + 5, 7).
through() {
    printf '.include "%s.inc"\nproc hop\n%s; %s\nendproc hop\n' "$TARGET" "$1" "$2" >hop.s
    build before hop.s <<'END'
typedef u64 function(u64, u64);
u64 hop(function **, u64);
static u64 product(u64 a, u64 b) { return a * b; }
static function *pointer = product;
#define DEFINE(n) SUBJECT(n) { *p = hop(&pointer, x + n); return *p + 1; }
REP8(DEFINE)
SPARE_BYTES
END
    survives before -Oz
    is_rigid hop
    not is_rigid f0
}

case $TARGET in
aarch64)
    through 'ldr x9, [x0]; add x0, x1, 5; mov x1, 7' 'ret x9'
    through 'mov x9, x0; add x0, x1, 5; mov x1, 7; mov x10, x30' 'ldr x30, [x9]; mov x9, x30; mov x30, x10; ret x9'
    ;;
x86_64)
    # shellcheck disable=SC2016 # Assembly.
    through 'mov (%rdi), %rax; lea 5(%rsi), %rdi; push $7; pop %rsi' 'push %rax; ret'
    # shellcheck disable=SC2016 # Assembly.
    through 'mov (%rdi), %rax; lea 5(%rsi), %rdi; push $7; pop %rsi' 'sub $8, %rsp; mov %rax, (%rsp); ret'
    ;;
esac

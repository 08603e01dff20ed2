#!/bin/sh
# A body reaches its site's slots, though their displacements grow, and leaves alone the calls and system calls that
# depend on where the stack pointer is.
. "${0%/*}/../common.sh"

assemble slots <<'END'
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
proc f\n
    reserve 136
    lea \n(%rdi), %eax
    mov %eax, (%rsp)
    mov %edi, 120(%rsp)
    mov %rsp, %rdx
    mix
    add (%rdx), %eax
    add 120(%rsp), %eax
    lea callee(%rip), %rcx
    mov %rcx, 8(%rsp)
    mov %eax, %edi
    call *8(%rsp)
    add $\n + 1, %eax
    release 136
    ret
endproc f\n
.endr
END
outline slots after
has_insn after 'OUTLINED_FUNCTION_.*' 'add 0x80\(%rsp\)'
has_insn after 'OUTLINED_FUNCTION_.*' 'jmp \*0x10\(%rsp\)'

cat >subjects.c <<'END'
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
struct large { u64 words[SIZE]; };
OPAQUE uint32_t by_value(struct large value) { return value.words[0] * 3 + value.words[SIZE - 1]; }
OPAQUE uint32_t extended(long double value) { return value * 3; }
uint32_t (*volatile unknown)(struct large) = by_value;
static struct large global;
#define STEP(i) global.words[0] = x + i; x += by_value(global); x += unknown(global); x += extended(x & 255);
#define DEFINE(n) SUBJECT(n) { \
    long child = SYS_vfork; \
    DIFFER(n); STEP(0) STEP(1) STEP(2) DIFFER(n); MIX(x); \
    __asm__ volatile("syscall" : "+a"(child) : : "rcx", "r11", "memory"); \
    MIX(x); \
    if (!child) _exit(n); \
    return x + (wait(NULL) > 0); }
REP8(DEFINE)
END
for size in 3 2000; do
    build before -DSIZE="$size" <subjects.c
    survives before -Oz
    clang -Oz -DSIZE="$size" -include driver.h subjects.c "$programs/driver.c" -o before
    survives before -Oz
done

#!/bin/sh
# Values move to the saved registers that need no prefix, unless other code counts on where they are.
. "${0%/*}/../common.sh"

assemble before <<'END'
.macro save reg
    push %\reg
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset %\reg, 0
.endm
.macro restore reg
    pop %\reg
    .cfi_adjust_cfa_offset -8
.endm
.macro begin name
proc \name
    save r13
    mov %edi, %r13d
    save r12
    mov %rsi, %r12
    reserve 8
.endm
.macro finish name
    add (%r12), %r13d
    release 8
    restore r12
    lea (%rax,%r13), %eax
    restore r13
    ret
endproc \name
.endm

.irp n, 0, 1, 2
begin f\n
    call callee
finish f\n
.endr

# Its callee reads a saved register.
begin f3
    call borrower
finish f3
proc borrower
    lea 1(%r13), %eax
    ret
endproc borrower

# It reads a slot.
proc f4
    save rbx
    mov %edi, %ebx
    call reader
    restore rbx
    ret
endproc f4
proc reader
    save rbx
    save r12
    mov $7, %ebx
    mov $9, %r12d
    mov 8(%rsp), %eax
    add %ebx, %eax
    add %r12d, %eax
    restore r12
    restore rbx
    ret
endproc reader

# It pops from another stack, which its caller has filled.
proc f5
    save r12
    save rbx
    mov %rsp, %rbx
    lea 1f(%rip), %rax
    push %rax
    push %rdi
    push $3
    mov %rsp, %rdi
    call switcher
1:  lea (%r12,%r13,2), %eax
    mov -40(%rbx), %r13
    mov %rbx, %rsp
    restore rbx
    restore r12
    ret
endproc f5
proc switcher
    save r13
    save r12
    mov %rdi, %rsp
    restore r12
    restore r13
    ret
endproc switcher

# A word in the red zone lies where a routine would leave its return address.
proc f6
    mov %edi, -32(%rsp)
    save r13
    mov %edi, %r13d
    save r12
    mov %rsi, %r12
    reserve 8
    mov -8(%rsp), %eax
finish f6

# Only a byte of %r14 is written.
proc f7
    save r14
    save r12
    mov %rsi, %r12
    test $1, %edi
    setne %r14b
    movzbl %r14b, %eax
    add (%r12), %eax
    restore r12
    restore r14
    ret
endproc f7
END
survives before -Oz --passes=frames
not has_insn before.small f1 '%r1[2-5]'
has_insn before.small f3 '%r13'
has_insn before.small reader '%r12'
has_insn before.small f6 ' push'
not has_insn before.small f7 '%r12'

# Neither a global register variable nor an argument that another convention passes in %r12 may be disturbed.
build global -ffixed-rbx -ffixed-rbp <<'END'
register uint64_t total __asm__("rbp");
static OPAQUE uint32_t add(uint32_t x) { return total += x; }
static uint32_t (*volatile call)(uint32_t) = add;
static OPAQUE uint32_t inner(uint32_t x, volatile uint32_t *p) { return call(x) + call(p[1]) + x; }
#define DEFINE(n) SUBJECT(n) { uint64_t old = total; total = n; x = inner(x, p); total = old; return x; }
REP8(DEFINE)
END
rewrite global global.small -Oz --passes=frames
same_behaviour global global.small

echo '__attribute__((preserve_none)) unsigned strange(unsigned *p, unsigned x) { return p[2] * x; }' >strange.c
clang -shared -fPIC strange.c -o strange.so
cat >caller.c <<'END'
#include "driver.h"
__attribute__((preserve_none)) unsigned strange(volatile unsigned *p, unsigned x);
#define DEFINE(n) SUBJECT(n) { p = (volatile uint32_t *)((uintptr_t)p + 4 * n); x += p[0]; p[1] = x; \
    __asm__ volatile("" : "+r"(p), "+r"(x) :: "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "rbx", "rbp"); \
    p[3] = x; return strange(p, x) + 1; }
REP8(DEFINE)
END
clang caller.c "$programs/driver.c" ./strange.so -o convention
rewrite convention convention.small -Oz --passes=frames
same_behaviour convention convention.small

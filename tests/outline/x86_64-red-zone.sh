#!/bin/sh
# No call goes where something is kept below the stack pointer: directly, through %rbp, for a cold part, or for the
# unwinder after a pop. The same code with a frame is outlined.
. "${0%/*}/../common.sh"

assemble before <<'END'
.macro work n
    lea \n(%rdi), %eax
    mix
    mix
    add $\n + 1, %eax
.endm
.irp n, 0, 1
proc f\n
    reserve 24
    mov %edi, 8(%rsp)
    work \n
    add 8(%rsp), %eax
    release 24
    ret
endproc f\n
.endr
proc f2
    mov %edi, -8(%rsp)
    work 2
    add -8(%rsp), %eax
    ret
endproc f2
proc f3
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    mov %edi, -4(%rbp)
    lea -128(%rsp), %rsp
    call f0
    lea 128(%rsp), %rsp
    work 3
    add -4(%rbp), %eax
    pop %rbp
    .cfi_def_cfa %rsp, 8
    ret
endproc f3
proc f4
    lea -8(%rsp), %rsi
    mov %edi, (%rsi)
    jmp f4.cold
endproc f4
proc f5
    mov %rsp, %rsi
    mov %edi, -8(%rsi)
    work 5
    add -8(%rsi), %eax
    ret
endproc f5
proc f6
    push %rbx
    .cfi_def_cfa_offset 16
    .cfi_offset %rbx, -16
    pop %rbx
    .cfi_def_cfa_offset 8
    work 6
    ret
endproc f6
proc f7
    work 7
    ret
endproc f7
proc f4.cold
    work 4
    add (%rsi), %eax
    ret
endproc f4.cold
END
outline before after -Oz
is_outlined after f0
is_outlined after f1
for function in f2 f3 f4.cold f5 f6; do not has_insn after $function 'call.*OUTLINED'; done

# Only instructions that pleat does not describe reach into the zone.
assemble unusual <<'END'
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
proc f\n
    mov %ss, -8(%rsp)
    lea \n(%rdi), %eax
    mix
    mix
    add $\n + 1, %eax
    mov -8(%rsp), %ss
    ret
endproc f\n
.endr
END
outline unusual after -Oz
not has_insn after f1 'call.*OUTLINED'

# The displacement of an array's element may lie above the stack pointer, although the array is below it.
build biased -Os <<'END'
#define EACH(statement) for (long i = low; i < low + 18; i++) { __asm__("" : "+r"(i)); statement; }
#define DEFINE(n) SUBJECT(n) { \
    uint32_t a[18]; long low = -100; __asm__("" : "+r"(low)); \
    EACH(a[i + 100] = p[i - low] + x) DIFFER(n); LOADS DIFFER(n); EACH(x = x * 3 + a[i + 100]) return x; }
REP8(DEFINE)
END
not has_insn biased f0 '-0x.*%rsp'
survives_both_levels biased

# With a profile, GCC moves an interpreter's rare operations to a cold part, which only computed gotos enter and leave.
assemble threaded <<'END'
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
proc f\n
    mov %edi, -8(%rsp)
    lea labels\n(%rip), %rdx
    lea \n(%rdi), %eax
    and $1, %edi
    jmp *(%rdx,%rdi,8)
.Ldone\n:
    add -8(%rsp), %eax
    ret
endproc f\n
proc f\n\().cold
    mix
    mix
    add $\n + 1, %eax
    jmp *(%rdx)
endproc f\n\().cold
.pushsection .data.rel.ro, "aw"
labels\n: .quad .Ldone\n, f\n\().cold
.popsection
.endr
END
rewrite threaded after -Oz
same_behaviour threaded after

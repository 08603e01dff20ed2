#!/bin/sh
# Computed and nonlocal gotos pass between the parts of a function by no edge that we see.
. "${0%/*}/../common.sh"

# The goto in the cold part is no tail call, so %r11 is live there.
build outwards <<'END'
__attribute__((cold)) OPAQUE uint32_t rare(uint32_t x) { return x * 77 + 1; }
#define DEFINE(n) SUBJECT(n) { \
    static const void *const labels[] = { &&first, &&second, &&third }; \
    register uint32_t kept __asm__("r11") = n + 9; \
    __asm__("" : "+r"(kept)); \
    if (x & 4) goto seldom; \
    goto *labels[x % 3]; \
    first: __asm__("" : "+r"(kept)); return p[1] + kept; \
    second: return p[2] + x; \
    third: return p[3] * x; \
    seldom: __attribute__((cold)); kept = rare(p[4]); __asm__ volatile("" : "+r"(kept)); goto *labels[p[5] & 1]; }
REP8(DEFINE)
SPARE_BYTES
END
has_insn outwards f0.cold 'jmp \*'
survives_both_levels outwards

# The cold part reaches the red zone only through a pointer, and never goes back.
assemble zone <<'END'
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
proc f\n
    lea -8(%rsp), %rsi
    mov %edi, (%rsi)
    lea labels\n(%rip), %rdx
    lea \n(%rdi), %eax
    and $1, %edi
    jmp *(%rdx,%rdi,8)
.Ldone\n:
    ret
endproc f\n
proc f\n\().cold
    mix
    mix
    add $\n + 1, %eax
    add (%rsi), %eax
    ret
endproc f\n\().cold
.pushsection .data.rel.ro, "aw"
labels\n: .quad .Ldone\n, f\n\().cold
.popsection
.endr
END
rewrite zone after -Oz
same_behaviour zone after

# As with __builtin_setjmp, the cold part takes down the frame, and may be the only way back to the caller.
assemble nonlocal <<'END'
proc leave
    mov %rsi, %rsp
    jmp *%rdx
endproc leave
proc thrower
    push %rax
    .cfi_adjust_cfa_offset 8
    call leave
endproc thrower
proc lost
    push %rax
    .cfi_adjust_cfa_offset 8
    mov %rsp, %rsi
    lea lost.cold(%rip), %rdx
1:  call thrower
    jmp 1b
endproc lost
proc lost.cold
    .cfi_adjust_cfa_offset 8
    pop %rax
    .cfi_adjust_cfa_offset -8
    ret
endproc lost.cold
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
proc g\n
    push %r12
    .cfi_adjust_cfa_offset 8
    .cfi_offset %r12, -16
    push %r13
    .cfi_adjust_cfa_offset 8
    .cfi_offset %r13, -24
    sub $8, %rsp
    .cfi_adjust_cfa_offset 8
    mov %rsp, %rsi
    lea g\n\().cold(%rip), %rdx
    call thrower
endproc g\n
proc g\n\().cold
    .cfi_adjust_cfa_offset 24
    pop %rax
    pop %r13
    pop %r12
    .cfi_adjust_cfa_offset -24
    ret
endproc g\n\().cold
proc f\n
    push %r12
    .cfi_adjust_cfa_offset 8
    .cfi_offset %r12, -16
    lea \n(%rdi), %r12d
    call g\n
    test $1, %r12b
    jz 1f
    call lost
1:  mov %r12d, %eax
    mix
    pop %r12
    .cfi_adjust_cfa_offset -8
    ret
endproc f\n
.endr
END
survives_both_levels nonlocal

# The same when no symbol names the parts.
for name in outwards.c zone.s nonlocal.s; do
    sed 's/^proc \(.*cold\)/.type \1, @function; \1: .cfi_startproc/' $name >nameless.$name
    cc -include driver.h nameless.$name "$programs/driver.c" -Wl,--discard-all -o nameless
    not has_symbol nameless '.*cold'
    rewrite nameless after -Oz
    same_behaviour nameless after
done

#!/bin/sh
# An instruction that rounds stays on its side of a change of mode, although the other order would make a repeat.
. "${0%/*}/../common.sh"

assemble before <<'END'
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
proc f\n
    reserve 8
    stmxcsr (%rsp)
    movl $0x5f80, 4(%rsp) # Upwards.
    mov $0x40100000, %eax # 2.25
    movd %eax, %xmm1
    mov $0x40020000, %eax
    shl $32, %rax
    movq %rax, %xmm0
    jmp 1f
1:
.if \n % 4
    ldmxcsr 4(%rsp)
    roundsd $4, %xmm0, %xmm0
    roundss $4, %xmm1, %xmm1
.else
    roundsd $4, %xmm0, %xmm0
    roundss $4, %xmm1, %xmm1
    ldmxcsr 4(%rsp)
.endif
    cvttsd2si %xmm0, %eax
    cvttss2si %xmm1, %ecx
    ldmxcsr (%rsp)
    lea (%rax,%rcx,4), %eax
    mix
    add $\n, %eax
    release 8
    ret
endproc f\n
.endr
END
outline before after -Oz
is_outlined after f1

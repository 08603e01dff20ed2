#!/bin/sh
# A jump table leads straight to a loop's header, and so past anything that is put before it.
. "${0%/*}/../common.sh"

for n in 0 1 2 3 4 5 6 7; do
    cat <<END
proc f$n
    mov %edi, %eax; mov \$5, %r8d; and \$1, %edi
    lea 3f(%rip), %rdx; movslq (%rdx,%rdi,4), %rcx; add %rdx, %rcx
    jmp *%rcx
1:  inc %eax
2:  mov \$$((n + 77)), %edx
    imul %edx, %eax
    dec %r8d
    jnz 2b
    ret
endproc f$n
.pushsection .rodata; .balign 4; cases$n: 3: .long 1b - 3b, $((n % 2 + 1))b - 3b; .popsection
END
done | assemble before
rewrite before after -Oz --passes=licm,prune,outline
same_behaviour before after
[ "$(detail licm hoisted)" = 4 ]

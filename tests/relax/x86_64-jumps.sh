#!/bin/sh
# Jumps are as short as their distances allow, far ones borrow a neighbour, and jrcxz and loop can still grow.
. "${0%/*}/../common.sh"

assemble before <<'END'
.irp n, 0, 1, 2, 3, 4, 5, 6
proc f\n
    mov %edi, %eax
    cmp $3, %edi
    {disp32} jb 1f
    cmp $20, %edi
    je 2f
    cmp $30 + \n, %edi
    je 2f
    cmp $9, %edi
    jg 2f
1:
    .rept 8
    mix
    .endr
2:  add $\n, %eax
    ret
endproc f\n
.endr

proc f7
    mov %edi, %eax
    mov %edi, %ecx
    jrcxz miss
    mov %edi, %edx
1:  rol $3, %eax
    add %edx, %eax
    loop 1b
    ret
endproc f7
.p2align 6
proc miss
    lea 77(%rdi), %eax
    ret
endproc miss
END
long_jumps() {
    "$triple-objdump" -d --disassemble="$2" "$1" | grep -c '	0f 8[0-9a-f] ' || :
}
[ "$(long_jumps before f3)" = 4 ]
survives before -Oz --passes=relax
[ "$(long_jumps before.small f3)" -le 2 ]
[ "$(detail relax 'nearby jump')" -ge 7 ]
survives before -Oz

# However many far jumps lead to one place, a row of borrowed ones stays short.
assemble many <<'END'
proc f0
    mov %edi, %eax
.rept 1500
    dec %eax
    je 1f
.endr
1:  ret
endproc f0
.irp n, 1, 2, 3, 4, 5, 6, 7
proc f\n
    mov $\n, %eax
    ret
endproc f\n
.endr
END
survives many -Oz --passes=relax
longest=$(disassemble many.small f0 | awk '$2 == "je" { next_of[$1] = $3 } END {
    for (start in next_of) {
        hops = 0
        for (at = start; at in next_of; at = next_of[at]) hops++
        if (hops > most) most = hops
    }
    print most }')
[ "$longest" -gt 1 ]
[ "$longest" -le 17 ]

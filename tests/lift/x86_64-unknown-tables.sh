#!/bin/sh
# A table of distances that is used in a way we do not know stays right, wherever its base lies, however many names
# point into it, and even where its relocations name places outside the code.
. "${0%/*}/../common.sh"

cat >program <<'END'
.macro entries prefix
.irp i, 0, 1, 2, 3, 4, 5, 6, 7
    .long \prefix\i - .Lbase
.endr
.endm
.irp n, 1, 2, 3, 4, 5, 6, 7
proc f\n
    mov %edi, %eax
    mix
    ret
endproc f\n
.endr
proc f0
    lea .Lbase(%rip), %rdx
    mov %edi, %eax
    and $7, %edi
    lea .Ltable(%rip), %rsi
    lea (%rsi,%rdi,4), %rsi
    movslq (%rsi), %rsi
    sub $1, %rsi
    lea 1(%rdx,%rsi), %rsi
    jmp *%rsi
endproc f0
.irp i, 0, 1, 2, 3, 4, 5, 6, 7
.p2align 5
proc case\i
.Lcase\i:
    add $\i, %eax
    ret
endproc case\i
.endr
.section .rodata
    .quad 0
END

# with NAME <TABLE
with() {
    cat program - | assemble "$1"
    shrink "$1" "$1.small" -Oz
    same_behaviour "$1" "$1.small"
}

with many-names <<'END'
.Lbase: .Ltable: entries .Lcase
.data
    .quad .Ltable + 4, .Ltable + 8, .Ltable + 12, .Ltable + 16, .Ltable + 20, .Ltable + 24
END
report 'any(.rigid[]; .reason == "jump table not understood")'

with base-at-end <<'END'
.Ltable: entries .Lcase
.Lbase: .quad 0
END

with base-in-header <<'END'
.Lbase: .fill 10, 4, 0
.Lentries: entries .Lcase
.Ltable = .Lentries
END

with symbols <<'END'
.Lbase: .Ltable: entries case
END

with imports <<'END'
.Lbase: .Ltable:
.irp name, toupper, abs, tolower, ffs, abs, ffs, toupper, tolower
    .reloc ., R_X86_64_PLT32, \name + (. - .Lbase)
    .long 0
.endr
END

with past-the-code <<'END'
.Lbase:
.rept 1000
    .long .Lcase0 - .Lbase
.endr
.Ltable: entries .Lcase
END

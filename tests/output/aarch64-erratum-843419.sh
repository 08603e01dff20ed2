#!/bin/sh
# The output has no adrp at the end of a page that starts the sequence of Cortex-A53 erratum 843419.
. "${0%/*}/../common.sh"

hazards() {
    disassemble "$1" | awk '
        function uses_page(i) { return insn[i] ~ /^[0-9a-f]+ (ld|st)r[bhsw]* / && insn[i] ~ "\\[" page "(, #[0-9]+)?\\]$" }
        { insn[NR] = $0 }
        END {
            for (i = 1; i <= NR; i++) {
                if (insn[i] !~ /^[0-9a-f]*ff[8c] adrp /) continue
                split(insn[i], field, /[ ,]+/)
                page = field[3]
                if (insn[i + 1] !~ / (ld|st)/ || insn[i + 1] ~ " ld[a-z]* [wx]" substr(page, 2) ",") continue
                if (uses_page(i + 2) || (insn[i + 2] !~ / (b|bl|br|blr|ret|b\..*|[ct]bn?z)( |$)/ && uses_page(i + 3)))
                    print insn[i]
            }
        }'
}

# Sequences lie so close together that some fall on the end of a page in any layout.
cat >subjects.s <<'END'
.bss
.balign 4096
    .skip 2 << 20
cells: .skip 4096 * 2400
.text
.set i, 0
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
proc f\n
    mov x6, x1
    mix
    .rept 300
    adrp x3, cells + i * 4096
    str w0, [x6, i % 64 * 4]
    .if i % 3 == 0
    add w0, w0, i
    .endif
    ldr w5, [x3, :lo12:cells + i * 4096 + 4 * (i % 1000)]
    eor w0, w5, w0, ror 1 + i % 31
    .set i, i + 1
    .endr
    ret
endproc f\n
.endr
END
assemble unfixed -mno-fix-cortex-a53-843419 <subjects.s
[ -n "$(hazards unfixed)" ]

for name in bfd lld; do
    use_linker $name
    assemble before -B $name -Wl,--fix-cortex-a53-843419 <subjects.s
    has_symbol before '.*843419.*'
    [ -z "$(hazards before)" ]
    for option in --passes=none -Os -Oz; do
        rewrite before after $option
        same_behaviour before after
        [ -z "$(hazards after)" ] || fail "$option: $(hazards after)"
    done
done

sample static -static
shrink static after -Oz
[ -z "$(hazards after)" ]

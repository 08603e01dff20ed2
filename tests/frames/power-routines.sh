#!/bin/sh
# Prologues and epilogues become shared routines, which copy the arguments, and can be unwound at every instruction.
. "${0%/*}/../common.sh"

cat >subjects.s <<END
.include "$TARGET.inc"
END
cat >>subjects.s <<'END'
.macro subject name, x, p, n, extra:vararg
proc \name
    mflr 0
    std 30, -16(1)
    .cfi_offset 30, -16
    std 31, -8(1)
    .cfi_offset 31, -8
    \extra
    mr \x, 3
    mr \p, 4
    std 0, 16(1)
    stdu 1, -112(1)
    .cfi_def_cfa_offset 112
    .cfi_offset lr, 16
    bl callee
    nop
    lwz 9, 4 * \n(\p)
    addi 1, 1, 112
    .cfi_def_cfa_offset 0
    add 3, 3, \x
    ld 0, 16(1)
    ld 30, -16(1)
    xor 3, 3, 9
    ld 31, -8(1)
    mtlr 0
    blr
endproc \name
.endm
.irp n, 0, 1, 2, 3, 4
subject g\n, 31, 30, \n
.endr
subject g5, 30, 31, 5
subject g6, 30, 31, 6

# It has a use for what r31 held on entry.
subject g7, 31, 30, 7, mr 10, 31
END

# Without a pointer to them, nothing unseen can catch what these throw.
build_with_callers before subjects.s
survives before -Oz --passes=frames
for n in 0 5; do
    not has_insn before.small g$n 'std r|mr |mtlr'
    is_outlined before.small g$n
done
has_insn before.small g7 'std r31'

cc subjects.s callers.c "$programs/every-instruction.c" -no-pie -o traced
sparing_stepper rewrite traced after -Oz --passes=frames
disassemble after 'g[0-7]|OUTLINED_FUNCTION_.*' >addresses
run ./after <addresses >stops
[ "$(cat stops)" -gt 150 ]

# Before a tail call, the loads come together after all else.
build tails <<'END'
static OPAQUE uint32_t last(uint32_t x) { return 3 * x; }
#define DEFINE(n) SUBJECT(n) { uint32_t y = callee(x), z = callee(y + n); return last(x * y + z * p[n]); }
REP8(DEFINE)
END
survives tails -Oz --passes=relax,frames
disassemble tails.small f3 | cut -d ' ' -f 2 | xargs | grep -Eq ' addi( ld)+ mtlr b'

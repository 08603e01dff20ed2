#!/bin/sh
# Code for CPUs that we cannot run on: AVX-512, which Zydis knows, and APX and AVX10.2, which it does not. The assembler's
# own objdump must find the same instructions afterwards, leading to the same symbols.
. "${0%/*}/../common.sh"

[ "$(uname -m)" = x86_64 ] || skip "gcc builds for another CPU"
objdump=$(gcc -print-prog-name=objdump)

cat >instructions <<'END'
mov PLACE, %r16
movzbl PLACE, %r25d
imul $1000, PLACE, %r18w
add PLACE, %rax, %r9
addl $0x12345, PLACE, %r19d
addw $0x1234, PLACE, %r19w
{nf} subq $5, PLACE
shld $3, %eax, PLACE, %ecx
ctestel {dfv=cf} $0x12345, PLACE
cfcmovne PLACE, %rdx
vaddbf16 PLACE, %zmm1, %zmm2
vminmaxps $7, PLACE, %ymm1, %ymm2
vpshufd $1, PLACE, %zmm3
vpdpbssd word(%rip), %ymm1, %ymm2
vsm3rnds2 $1, word(%rip), %xmm1, %xmm2
cmpbexadd %eax, %ecx, word(%rip)
aadd %rax, word(%rip)
movrs word(%rip), %ax
push2p %r16, %rbx
.byte 0xf3, 0x0f, 0xa6, 0xe0
xchg %r16d, %eax
lea helper(%rip), %r21
mov helper@GOTPCREL(%rip), %r22
add helper@GOTPCREL(%rip), %rax, %r23
mov local@GOTTPOFF(%rip), %r24
END

# A call without a relocation follows each.
for place in 'word(%rip)' '8(%r17)' '0x12345(%r20,%r31,4)'; do
    sed "s/PLACE/$place/; s/\$/; call helper/" instructions
done >body

cat >newer.s <<'END'
.include "x86_64.inc"
proc newer
    .include "body"
    ret
endproc newer
.rept 40
    nop
.endr
.type helper, @function
helper: ret
.size helper, 1
.data
word: .quad newer, 0, 0, 0, 0, 0, 0, 0
.section .tbss, "awT", @nobits
local: .quad 0
END

listing() {
    "$objdump" --disassemble=newer --no-show-raw-insn --no-addresses "$1" | sed -E '1,/<newer>:/d; /^Disassembly/d
        s/-?0x[0-9a-f]+\(%rip\)/(%rip)/; s/[$]0x40[0-9a-f]{4}/ADDRESS/; s/<(_DYNAMIC|\.got|_GLOBAL).*//'
}

for flag in -pie -no-pie; do
    compile gcc -Wa,-I"$tests/cases" newer.s "$programs/sample.c" $flag -o before
    survives before -Oz
    is_rigid newer
    listing before >expected
    [ "$(grep -c 'call  *<helper>' expected)" = "$(wc -l <body)" ]
    listing before.small | diff expected -
done

cat >vectors.c <<'END'
float a[256], b[256], c[256];
#define LOOP(n) \
    void f##n(int count) { for (int i = 0; i < count; i++) if (b[i] > n) a[i] += b[i] * c[i] + 1.5f; }
LOOP(0) LOOP(1) LOOP(2) LOOP(3)
void (*volatile loops[])(int) = { f0, f1, f2, f3 };

__attribute__((target("arch=x86-64"))) int main(void)
{
    for (int i = 0; i < 256; i++)
        b[i] = c[i] = i % 7;
    for (int n = 0; n < 4 && __builtin_cpu_supports("x86-64-v4"); n++)
        loops[n](250);
    __builtin_printf("%g %g\n", a[6], a[249]);
}
END
compile gcc vectors.c -O3 -march=x86-64-v4 -mprefer-vector-width=512 -o vectors
has_insn vectors f0 'zmm.*%k[1-7]'
survives vectors -Oz
report '.rigid == []'

#!/bin/sh
# A variable keeps its place in a register of the x87 or of AVX-512.
. "${0%/*}/../debug.sh"

cat >registers.c <<'END'
typedef int vector_t __attribute__((vector_size(16)));
long double extended(long double *p) { long double kept = *p; __asm__ volatile("nop" : "+t"(kept)); return kept * p[1]; }
void wide(vector_t *p) { register vector_t kept __asm__("xmm16") = *p; __asm__ volatile("nop" : "+v"(kept)); *p = kept; }
void mask(short *p) { register short kept __asm__("k1") = *p; __asm__ volatile("nop" : "+k"(kept)); *p = kept; }
END
cc -g -mavx512vl -c registers.c
sample before registers.o -rdynamic
stays_true before
"$DWARFDUMP" before.small >entries
for name in ST0 XMM16 K1; do grep -q "DW_OP_regx $name" entries; done

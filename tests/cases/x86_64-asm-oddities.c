/* Shapes taken by glibc's string routines, none with a relocation: a computed
   jump into equal-sized padded blocks, fall-through into the next symbol, a
   short jump into another function's middle, and branches with no long form. */
#include "case.h"

#define EACH(M) M(1) M(2) M(3) M(4) M(5) M(6)
#define BEGIN(f) ".type " f ",@function\n" f ":\n.cfi_startproc\n"
#define END(f) ".cfi_endproc\n.size " f ",.-" f "\n"
#define STEP "rol $7,%rdi\n xor $0x12345,%rdi\n lea 3(%rdi,%rdi,2),%rdi\n"
#define BLOCK ".p2align 5\n" STEP
#define RETURN(n) "lea " #n "(%rdi),%rax\n ret\n"

static u64 step(u64 x, int k) {
    while (k--)
        x = ((x << 7 | x >> 57) ^ 0x12345) * 3 + 3;
    return x;
}

/* clang-format off */
#define DEFINE(n)                                                              \
  __attribute__((visibility("hidden"))) u64 stride##n(u64, u64), head##n(u64), \
      side##n(u64), count##n(u64, u64), skip##n(u64, u64);                     \
  __asm__(".pushsection .text\n"                                               \
          BEGIN("stride" #n) "lea 1f(%rip),%rax\n shl $5,%esi\n"               \
          "add %rsi,%rax\n jmp *%rax\n.p2align 5\n1:" BLOCK BLOCK BLOCK BLOCK  \
          ".p2align 5\n" RETURN(n) END("stride" #n)                            \
          BEGIN("side" #n) STEP "jmp 2f\n" END("side" #n)                      \
          BEGIN("head" #n) "add $" #n ",%rdi\n" STEP END("head" #n)            \
          ".p2align 4\n" /* this padding runs */                               \
          BEGIN("tail" #n) STEP "2:" STEP RETURN(n) END("tail" #n)             \
          BEGIN("count" #n) "mov %rsi,%rcx\n jrcxz 2f\n1:" STEP STEP STEP      \
          "loop 1b\n2:" RETURN(n) END("count" #n)                              \
          /* A branch over a prefix, into the middle of an instruction. */     \
          BEGIN("skip" #n) STEP "push %rdi\n.cfi_adjust_cfa_offset 8\n"        \
          "test %esi,%esi\n je 1f\n lock\n1: incq (%rsp)\n"                    \
          "pop %rdi\n.cfi_adjust_cfa_offset -8\n" STEP RETURN(n) END("skip" #n) \
          ".popsection");
/* clang-format on */
EACH(DEFINE)

int main(void) {
    u64 h = 1;
    int bad = 0;
#define EXPECT(got, want)   \
    {                       \
        u64 g = got;        \
        bad += g != (want); \
        h = h * 31 + g;     \
    }
    for (int k = 0; k < 5; k++) {
#define CALL(n)                                 \
    EXPECT(stride##n(h, k), step(h, 4 - k) + n) \
    EXPECT(side##n(h), step(h, 2) + n)          \
    EXPECT(head##n(h), step(h + n, 3) + n)      \
    EXPECT(count##n(h, k), step(h, 3 * k) + n)  \
    EXPECT(skip##n(h, k), step(step(h, 1) + 1, 1) + n)
        EACH(CALL)
    }
    printf("asm-oddities %d %016lx\n", bad, h);
    return bad != 0;
}

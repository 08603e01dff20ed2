/* Hand-written shapes that a rewriter must understand or leave byte for byte:
   bcl 20,31 over data, a computed jump into unrolled code, fall-through into
   the next symbol, and a conditional branch to another function, none of them
   with a relocation. */
#include "case.h"

#define EACH(M) M(1) M(2) M(3) M(4) M(5) M(6)
#define BEGIN(f) ".type " f ",@function\n" f ":\n.cfi_startproc\n"
#define END(f) ".cfi_endproc\n.size " f ",.-" f "\n"
#define STEP "rotldi 3,3,7\n xori 3,3,0x55\n addi 3,3,3\n xoris 3,3,0x1234\n"
#define SAVE_LR "mflr 0\n.cfi_register 65,0\n"
#define RESTORE_LR "mtlr 0\n.cfi_restore 65\n"

static u64 step(u64 x, int k) {
    while (k--)
        x = (((x << 7 | x >> 57) ^ 0x55) + 3) ^ 0x12340000;
    return x;
}

/* clang-format off */
#define DEFINE(n)                                                              \
  __attribute__((visibility("hidden"))) u64 data##n(u64), stride##n(u64, u64), \
      head##n(u64), tail##n(u64), cond##n(u64, u64);                           \
  __asm__(".pushsection .text\n.p2align 2\n"                                   \
          /* The data words read as "b .+n*4" and "nop". */                    \
          BEGIN("data" #n) STEP STEP SAVE_LR "bcl 20,31,1f\n"                  \
          ".long 0x48000000+4*" #n ",0x60000000\n1: mflr 5\n" RESTORE_LR       \
          "lwz 6,0(5)\n lwz 7,4(5)\n add 3,3,6\n add 3,3,7\n" STEP "blr\n"     \
          END("data" #n)                                                       \
          BEGIN("stride" #n) SAVE_LR "bcl 20,31,1f\n1: mflr 5\n" RESTORE_LR    \
          "addi 5,5,2f-1b\n sldi 4,4,4\n add 5,5,4\n mtctr 5\n bctr\n"         \
          "2:" STEP STEP STEP STEP "addi 3,3," #n "\n blr\n" END("stride" #n)  \
          BEGIN("head" #n) "addi 3,3," #n "\n" STEP END("head" #n)             \
          BEGIN("tail" #n) STEP STEP "addi 3,3," #n "\n blr\n" END("tail" #n)  \
          BEGIN("cond" #n) "cmpdi 4,0\n beq tail" #n "\n" STEP                 \
          "cmpdi 4,1\n beqlr\n b tail" #n "+16\n" END("cond" #n)               \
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
#define CALL(n)                                                    \
    EXPECT(data##n(h), step(step(h, 2) + 0xa8000000UL + 4 * n, 1)) \
    EXPECT(stride##n(h, k), step(h, 4 - k) + n)                    \
    EXPECT(head##n(h), step(h + n, 3) + n)                         \
    EXPECT(cond##n(h, k), k == 1 ? step(h, 1) : step(h, 2) + n)
        EACH(CALL)
    }
    printf("asm-oddities %d %016lx\n", bad, h);
    return bad != 0;
}

/* GCC's -fipa-ra (on at -O2 and -Os) keeps values in caller-saved registers across calls to small
   local functions. The leaves look as if most registers were free; using one corrupts the caller. */
#include "case.h"

#define NOINLINE __attribute__((noinline)) /* not OPAQUE: that would turn the optimisation off */
#define R20(M) \
    REP8(M)    \
    M(8) M(9) M(10) M(11) M(12) M(13) M(14) M(15) M(16) M(17) M(18) M(19)
static volatile uint64_t ints[20];
static volatile double reals[20];
#define LOAD(i)              \
    uint64_t v##i = ints[i]; \
    double d##i = reals[i];
#define STORE(i)        \
    ints[i] = v##i + x; \
    reals[i] = d##i + 1;
#define DEF(n)                                     \
    static NOINLINE uint32_t leaf##n(uint32_t x) { \
        MIX(x);                                    \
        x += n;                                    \
        MIX(x);                                    \
        return x ^ n;                              \
    }                                              \
    static NOINLINE uint32_t tail##n(uint32_t x) { \
        MIX(x);                                    \
        return leaf##n(x + n);                     \
    }                                              \
    static OPAQUE uint32_t caller##n(uint32_t x) { \
        R20(LOAD)                                  \
        __asm__ volatile("" : "+r"(x));            \
        x = leaf##n(x);                            \
        x = tail##n(x);                            \
        __asm__ volatile("" : "+r"(x));            \
        R20(STORE)                                 \
        return x;                                  \
    }
DEF(0)
DEF(1)
DEF(2)
DEF(3)
DEF(4)
DEF(5)
DEF(6)
DEF(7)
#define PTR(n) caller##n,
static uint32_t (*const fn[])(uint32_t) = { REP8(PTR) };

int main(void) {
    uint32_t x = 2;
    for (uint32_t n = 0; n < 8; n++) {
        for (int i = 0; i < 20; i++) {
            ints[i] = 0x0101010101010101u * (i + 1);
            reals[i] = i + 0.25;
        }
        uint32_t w = ref(ref(x) + n) ^ n;
        w = ref(ref(ref(w) + n) + n) ^ n;
        CHECK((x = fn[n](x)) == w);
        for (int i = 0; i < 20; i++)
            CHECK(ints[i] == 0x0101010101010101u * (i + 1) + w && reals[i] == i + 1.25);
    }
    printf("ipa-ra %08x\n", x);
    return 0;
}

/* An inserted call overwrites the red zone, shifts every %rsp operand by 8 and
   misaligns a nested call. Flags, and the call-clobbered registers that
   -fipa-ra keeps across a call, are live around the repeated sequences too. */
#include "case.h"

#define EACH(M) M(1) M(2) M(3) M(4) M(5) M(6) M(7) M(8)
static int misaligned;

OPAQUE u64 probe(u64 x) {
    misaligned += (u64)__builtin_frame_address(0) & 15;
    return x * 5 + 1;
}

#define DEFINE(n)                                                                            \
    OPAQUE u64 redzone##n(u64 x, u64 y) {                                                    \
        volatile u64 a = x + n, b = y - n, c = x ^ y;                                        \
        MIX2(x, y);                                                                          \
        MIX2(x, y);                                                                          \
        return (x + a) * n + (y ^ b) + c;                                                    \
    }                                                                                        \
    /* The red zone reached through %rbp: no operand mentions %rsp. */                       \
    OPAQUE __attribute__((optimize("no-omit-frame-pointer"))) u64 via_rbp##n(u64 x, u64 y) { \
        volatile u64 a = x + n, b = y - n, c = x ^ y;                                        \
        MIX2(x, y);                                                                          \
        MIX2(x, y);                                                                          \
        return (x + a) * n + (y ^ b) + c;                                                    \
    }                                                                                        \
    OPAQUE u64 stack_args(u64, u64, u64, u64, u64, u64, u64, u64);                           \
    OPAQUE u64 nested##n(u64 x, u64 y) {                                                     \
        volatile u64 a = x + n, b = y;                                                       \
        x = probe(a ^ b);                                                                    \
        y = probe(x + a);                                                                    \
        a = stack_args(x, y, 1, 2, 3, 4, a, b);                                              \
        MIX2(x, y);                                                                          \
        return probe(x + a) + y * n;                                                         \
    }                                                                                        \
    OPAQUE u64 flags##n(u64 x, u64 y) {                                                      \
        __asm__("cmp $" #n ",%1\n lea 77(%0,%1,2),%0\n not %0\n bswap %0\n"                  \
                "lea 0x12345(%0,%0,4),%0\n not %0\n adc $" #n ",%0"                          \
                : "+&r"(x)                                                                   \
                : "r"(y)                                                                     \
                : "cc");                                                                     \
        return x;                                                                            \
    }                                                                                        \
    __attribute__((noinline)) static u64 tiny##n(u64 x) { return x * 9 + n; }                \
    OPAQUE u64 ipa_ra##n(u64 a, u64 b, u64 c, u64 d, u64 e, u64 f) {                         \
        u64 p = tiny##n(a), q = tiny##n(b), r = tiny##n(c), s = tiny##n(d);                  \
        return ((p * b + q * c) ^ (r * d + s * e)) + f * a;                                  \
    }
EACH(DEFINE)

OPAQUE u64 stack_args(u64 a, u64 b, u64 c, u64 d, u64 e, u64 f, u64 g, u64 h) {
    return probe(a + b + c + d + e + f) + g * 3 + h * 7;
}

int main(void) {
    u64 h = 1;
    for (u64 i = 0; i < 10; i++) {
#define CALL(n)                    \
    h = h * 31 + redzone##n(h, i); \
    h = h * 31 + via_rbp##n(h, i); \
    h = h * 31 + nested##n(h, i);  \
    h = h * 31 + flags##n(h, i);   \
    h = h * 31 + ipa_ra##n(h, i, ~h, h >> 3, i + 5, h << 2);
        EACH(CALL)
    }
    printf("redzone %d %016lx\n", misaligned, h);
    return misaligned || h != 0xaa20f8acc512b110UL;
}

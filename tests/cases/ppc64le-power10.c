// flags: -mcpu=power10 -fPIC
// cpu: power10
/* Many 8-byte prefixed instructions at varying offsets: none may straddle a
   64-byte boundary after code moves. The switch table's base is a pla with no
   relocation, and calls into libc's TOC code go through notoc stubs. */
#include "case.h"

#define EACH(M) M(1) M(2) M(3) M(4) M(5) M(6) M(7) M(8) M(9) M(10) M(11) M(12)
static volatile u64 a = 1, b = 2, c = 3;
u64 via_got = 4;
__thread u64 tls = 5;
static u64 wide[20000];
#define PREFIXED(x) (x += a, b = x + 0x12345678, x ^= c, p[19000] += x, a = x + 0x7654321, x += b)

#define DEFINE(n)                                                   \
    OPAQUE u64 f##n(unsigned k, u64 x, u64 *p) {                    \
        u64 y = n;                                                  \
        _Pragma("GCC unroll 12") for (int i = 0; i < n; i++) c = x; \
        PREFIXED(x);                                                \
        MIX2(x, y);                                                 \
        PREFIXED(x);                                                \
        switch (k) {                                                \
        case 0: PREFIXED(x); break;                                 \
        case 1:                                                     \
            MIX2(x, y);                                             \
            via_got += x;                                           \
            break;                                                  \
        case 2:                                                     \
            tls += x;                                               \
            PREFIXED(y);                                            \
            break;                                                  \
        case 3:                                                     \
            x += strtoul(#n "0", 0, 10);                            \
            MIX2(x, y);                                             \
            break;                                                  \
        case 4:                                                     \
            x += via_got;                                           \
            PREFIXED(x);                                            \
            break;                                                  \
        case 5:                                                     \
            x ^= tls;                                               \
            MIX2(y, x);                                             \
            break;                                                  \
        case 6: x += (u64)((double)(x & 255) * 1.25); break;        \
        }                                                           \
        PREFIXED(x);                                                \
        return x ^ y;                                               \
    }
EACH(DEFINE)
#define NAME(n) f##n,
static u64 (*volatile table[])(unsigned, u64, u64 *) = { EACH(NAME) };

int main(void) {
    u64 h = 1;
    for (unsigned k = 0; k < 8; k++) {
#define CALL(n)                    \
    h = h * 31 + f##n(k, h, wide); \
    h ^= table[n - 1](7 - k, h, wide);
        EACH(CALL)
    }
    printf("power10 %016lx\n", h);
    return h != 0x4d789cdaabcd4686UL;
}

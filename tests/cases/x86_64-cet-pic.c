// flags: -Wno-clobbered -Wno-unknown-warning-option -fPIC -fno-plt -fcf-protection=full
// static: the linker relaxes more
/* PIC jump tables behind notrack jumps, label differences with no relocation,
   TLS and GOT sequences that the linker relaxes under stale relocations, and
   endbr64, which must stay first in every address-taken function. */
#include "case.h"

#include <setjmp.h>
#include <string.h>
#define EACH(M) M(1) M(2) M(3) M(4) M(5) M(6)
__thread u64 gd = 3;
static __thread u64 ld1 = 5, ld2 = 7;
__thread u64 ie __attribute__((tls_model("initial-exec"))) = 9;
u64 global = 11;
static volatile unsigned flag;
static jmp_buf env;

OPAQUE u64 step(u64 x) { return x * 0x9e3779b9 + 1; }

OPAQUE __attribute__((cold)) u64 rare(u64 x) { return ~x; }

#define NEXT goto *(&&a + t[*p++ - '0'])
#define DEFINE(n)                                                                \
    OPAQUE u64 sw##n(unsigned k, u64 x) {                                        \
        u64 y = n;                                                               \
        switch (k) {                                                             \
        case 0:                                                                  \
            MIX2(x, y);                                                          \
            gd += x;                                                             \
            x ^= gd >> 3;                                                        \
            break;                                                               \
        case 1:                                                                  \
            ld1 += x;                                                            \
            ld2 ^= ld1;                                                          \
            x += ld2; /* falls through */                                        \
        case 2: MIX2(x, y); break;                                               \
        case 3:                                                                  \
            ie += x;                                                             \
            MIX2(x, y);                                                          \
            x += ie;                                                             \
            break;                                                               \
        case 4:                                                                  \
            global += x;                                                         \
            x = step(global);                                                    \
            MIX2(x, y);                                                          \
            break;                                                               \
        case 5: return step(x + n); /* jmp *GOT becomes jmp + nop */             \
        case 6:                                                                  \
            x = rare(x);                                                         \
            MIX2(x, y);                                                          \
            x = rare(x);                                                         \
            break; /* .cold part */                                              \
        case 7:                                                                  \
            flag = 0x1000 + n;                                                   \
            x += flag;                                                           \
            break; /* imm32 after disp32 */                                      \
        }                                                                        \
        return x ^ y;                                                            \
    }                                                                            \
    OPAQUE u64 threaded##n(const char *p, u64 x) {                               \
        static const int t[] = { &&a - &&a, &&b - &&a, &&c - &&a, &&end - &&a }; \
        u64 y = n;                                                               \
        NEXT;                                                                    \
    a:                                                                           \
        MIX2(x, y);                                                              \
        x += n;                                                                  \
        NEXT;                                                                    \
    b:                                                                           \
        x = step(x);                                                             \
        MIX2(x, y);                                                              \
        NEXT;                                                                    \
    c:                                                                           \
        MIX2(y, x);                                                              \
        y ^= n;                                                                  \
        NEXT;                                                                    \
    end:                                                                         \
        return x ^ y;                                                            \
    }                                                                            \
    OPAQUE u64 twice##n(u64 x) {                                                 \
        volatile u64 v = x;                                                      \
        if (!setjmp(env)) {                                                      \
            u64 y = n;                                                           \
            MIX2(x, y);                                                          \
            v = x;                                                               \
            longjmp(env, 1);                                                     \
        }                                                                        \
        return v + n;                                                            \
    }
EACH(DEFINE)
#define NAME(n) sw##n,
static u64 (*volatile table[])(unsigned, u64) = { EACH(NAME) };

int main(void) {
    u64 h = 1;
    int bad = 0;
    for (unsigned k = 0; k < 9; k++) {
#define CALL(n)                                    \
    h = h * 31 + sw##n(k, h);                      \
    h = h * 31 + table[n - 1](8 - k, h);           \
    h = h * 31 + threaded##n(&"0120210123"[k], h); \
    h = h * 31 + twice##n(h);                      \
    bad += table[n - 1] != sw##n || memcmp((void *)table[n - 1], "\xf3\x0f\x1e\xfa", 4);
        EACH(CALL)
    }
    printf("cet-pic %d %016lx\n", bad, h);
    return bad || h != 0x63e7b38adab03f8fUL;
}

// flags: -Wno-implicit-fallthrough
/* Offset tables with no relocations: GCC's switch tables inside .text, right
   after the bctr, and label differences in .rodata. Also absolute label tables. */
#include "case.h"

#define EACH(M) M(1) M(2) M(3) M(4) M(5) M(6)

OPAQUE u64 step(u64 x) { return x * 0x9e3779b9 + 1; }

#define CASES(n)                                                  \
    case 0:                                                       \
        MIX2(x, y);                                               \
        x += n;                                                   \
        break;                                                    \
    case 1:                                                       \
        x = step(x);                                              \
        MIX2(x, y);                                               \
        break;                                                    \
    case 2: y += n; /* falls into the middle of a repeated run */ \
    case 3: MIX2(x, y);                                           \
    case 4: MIX2(x, y); break;                                    \
    case 5: return step(y + n);                                   \
    case 7:                                                       \
        x = ~x;                                                   \
        MIX2(y, x);                                               \
        break;                                                    \
    case 8: x *= y | n; break;                                    \
    case 9:                                                       \
        MIX2(y, x);                                               \
        y = step(y);                                              \
        break;
#define OPS(n, NEXT) \
    NEXT;            \
    a:               \
    MIX2(x, y);      \
    x += n;          \
    NEXT;            \
    b:               \
    x = step(x);     \
    MIX2(x, y);      \
    NEXT;            \
    c:               \
    MIX2(y, x);      \
    y ^= n;          \
    NEXT;            \
    end:             \
    return x ^ y;
#define DEFINE(n)                                                                \
    OPAQUE u64 bounded##n(unsigned k, u64 x, u64 y) {                            \
        switch (k) {                                                             \
            CASES(n)                                                             \
        default: x--;                                                            \
        }                                                                        \
        return x ^ y;                                                            \
    }                                                                            \
    /* No compare gives the length of this table, and entry 6 is junk. */        \
    OPAQUE u64 unbounded##n(unsigned k, u64 x, u64 y) {                          \
        switch (k) {                                                             \
            CASES(n)                                                             \
        default: __builtin_unreachable();                                        \
        }                                                                        \
        return x + y;                                                            \
    }                                                                            \
    OPAQUE u64 relative##n(const char *p, u64 x, u64 y) {                        \
        static const int t[] = { &&a - &&a, &&b - &&a, &&c - &&a, &&end - &&a }; \
        OPS(n, goto * (&&a + t[*p++ - '0']))                                     \
    }                                                                            \
    OPAQUE u64 absolute##n(const char *p, u64 x, u64 y) {                        \
        static void *const t[] = { &&a, &&b, &&c, &&end };                       \
        OPS(n, goto * t[*p++ - '0'])                                             \
    }
EACH(DEFINE)

int main(void) {
    u64 h = 1;
    for (unsigned k = 0; k < 12; k++) {
#define CALL(n)                                          \
    h = h * 31 + bounded##n(k, h, k);                    \
    if (k != 6 && k < 10)                                \
        h = h * 31 + unbounded##n(k, h, k);              \
    h = h * 31 + relative##n(&"0120210112203"[k], h, k); \
    h = h * 31 + absolute##n(&"2101200221103"[k], h, k);
        EACH(CALL)
    }
    printf("jumptable %016lx\n", h);
    return h != 0x97f67ed87fbecdacUL;
}

/* Jump tables: narrow and wide entries, no bounds check, hoisted table address, two tables in
   one function, and twins whose code is equal while their tables differ. */
#include "case.h"

static volatile uint32_t sink;
#define BODY(n)                                 \
    sink = x + (n);                             \
    MIX(x);                                     \
    __asm__ volatile("/* " #n " */" : "+r"(x)); \
    x += (n);
#define C(n) \
    case n: BODY(n) break;
#define C10(t) C(t##0) C(t##1) C(t##2) C(t##3) C(t##4) C(t##5) C(t##6) C(t##7) C(t##8) C(t##9)
#define C12 \
    REP8(C) \
    C(8) C(9) C(10) C(11)
#define T(n)                                        \
    case n:                                         \
        __asm__ volatile("/* " #n " */" : "+r"(x)); \
        x += 3 * n + 1;                             \
        break;
#define T12 \
    REP8(T) \
    T(8) T(9) T(10) T(11)

static OPAQUE uint32_t narrow(unsigned k, uint32_t x) {
    MIX(x);
    switch (k) {
        T12
    default: x = 0;
    }
    MIX(x);
    return x;
}

static OPAQUE uint32_t wide(unsigned k, uint32_t x) {
    switch (k) { C10(1) C10(2) C10(3) C10(4) C10(5) C10(6) C10(7) C10(8) C10(9) default : x = 0; }
    return x;
}

static OPAQUE uint32_t unbounded(unsigned k, uint32_t x) {
    switch (k) {
        C12
    default: __builtin_unreachable();
    }
    return x;
}

static OPAQUE uint32_t masked(unsigned k, uint32_t x) {
    switch (k & 15) {
        C12
        C(12) C(13) C(14) C(15)
    }
    return x;
}

static OPAQUE uint32_t looped(const unsigned char *p, uint32_t x) {
    for (;;)
        switch (*p++) {
            C12
        default: return x;
        }
}

static OPAQUE uint32_t two(unsigned k, uint32_t x) {
    switch (k) { C12 }
    switch (x % 12) { T12 }
    return x;
}

#define ARM(label, n) \
    case label: BODY(n) break;
#define TWIN(name, a, b)                                  \
    static OPAQUE uint32_t name(unsigned k, uint32_t x) { \
        switch (k) {                                      \
            ARM(0, 0)                                     \
            ARM(1, 1)                                     \
            ARM(2, 2)                                     \
            ARM(3, 3)                                     \
        case a: ARM(4, 4)                                 \
        case b:                                           \
            ARM(5, 5)                                     \
            ARM(8, 8)                                     \
            ARM(9, 9)                                     \
            ARM(10, 10)                                   \
            ARM(11, 11)                                   \
            ARM(12, 12)                                   \
            ARM(13, 13)                                   \
        }                                                 \
        return x;                                         \
    }
TWIN(twin_a, 6, 7)
TWIN(twin_b, 7, 6)

int main(void) {
    uint32_t x = 1;
    for (unsigned k = 0; k < 110; k++) {
        uint32_t r = ref(x), t = k < 12 ? r + k : x;
        CHECK(narrow(k, x) == ref(k < 12 ? r + 3 * k + 1 : 0));
        CHECK(wide(k, x) == (k >= 10 && k < 100 ? r + k : 0));
        CHECK(unbounded(k % 12, x) == r + k % 12);
        CHECK(masked(k, x) == r + k % 16);
        CHECK(two(k, x) == t + 3 * (t % 12) + 1);
        CHECK(twin_a(k, x) == (k > 13 ? x : r + (k == 6 ? 4 : k == 7 ? 5 : k)));
        CHECK(twin_b(k, x) == (k > 13 ? x : r + (k == 6 ? 5 : k == 7 ? 4 : k)));
        x = r + k;
    }
    static const unsigned char prog[] = { 11, 0, 5, 3, 10, 1, 9, 2, 8, 4, 7, 6, 99 };
    uint32_t want = x;
    for (int i = 0; i < 12; i++)
        want = ref(want) + prog[i];
    CHECK(looped(prog, x) == want);
    printf("switch-tables %08x\n", want);
    return 0;
}

/* Identical functions whose addresses are compared must stay distinct, however the address was
   taken. Aliases must stay equal. Look-alikes that use different data may not be folded. */
#include "case.h"

#include <string.h>

typedef uint32_t (*fn)(uint32_t);
#define SAME(name)                     \
    OPAQUE uint32_t name(uint32_t x) { \
        MIX(x);                        \
        MIX(x);                        \
        return x;                      \
    }
#define DEF(n)                                    \
    static SAME(in_data##n)                       \
    static SAME(in_code##n)                       \
    SAME(global##n)                               \
    static SAME(called##n)                        \
    static volatile uint32_t cell##n = n;         \
    static OPAQUE uint32_t reads##n(uint32_t x) { \
        MIX(x);                                   \
        return x + cell##n;                       \
    }                                             \
    static OPAQUE uint32_t calls##n(uint32_t x) { \
        MIX(x);                                   \
        return reads##n(x) + 1;                   \
    }                                             \
    static OPAQUE fn self##n(void) { return (fn)(void (*)(void))self##n; }
REP8(DEF)
uint32_t alias0(uint32_t) __attribute__((alias("global0")));
#define PTR(n) in_data##n,
static fn volatile all[32] = { REP8(PTR) };
static size_t (*volatile libc_fn)(const char *) = strlen;

int main(void) {
#define TAKE(n)              \
    all[8 + n] = in_code##n; \
    all[16 + n] = global##n; \
    all[24 + n] = self##n();
    REP8(TAKE)
    for (int i = 0; i < 32; i++) {
        if (i < 24)
            CHECK(all[i](i) == ref(ref(i)));
        for (int j = 0; j < i; j++)
            CHECK(all[i] != all[j]);
    }
#define USE(n)                          \
    CHECK(all[n] == in_data##n);        \
    CHECK(called##n(n) == ref(ref(n))); \
    CHECK(calls##n(9) == ref(ref(9)) + n + 1);
    REP8(USE)
    fn volatile a = alias0;
    CHECK(a == all[16]);
    CHECK(libc_fn == strlen && libc_fn("four") == 4);
    printf("fnptr-identity %08x\n", all[5](5));
    return 0;
}

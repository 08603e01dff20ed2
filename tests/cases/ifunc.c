// static: the start-up code calls the resolvers
/* Resolvers are reachable only through IRELATIVE addends, implementations only through resolvers.
   A call relocation names the resolver while the instruction goes to a PLT entry. */
#include "case.h"

#include <string.h>

typedef uint32_t (*fn)(uint32_t);
static volatile int pick = 1;
#define DEF(n)                                                         \
    static OPAQUE uint32_t wrong##n(uint32_t x) {                      \
        MIX(x);                                                        \
        MIX(x);                                                        \
        return x - 100 - n;                                            \
    }                                                                  \
    static OPAQUE uint32_t right##n(uint32_t x) {                      \
        MIX(x);                                                        \
        MIX(x);                                                        \
        return x + n;                                                  \
    }                                                                  \
    static fn resolve##n(void) { return pick ? right##n : wrong##n; }  \
    uint32_t chosen##n(uint32_t) __attribute__((ifunc("resolve" #n))); \
    static OPAQUE uint32_t call##n(uint32_t x) {                       \
        MIX(x);                                                        \
        return chosen##n(x) + 1;                                       \
    }                                                                  \
    static OPAQUE uint32_t tail##n(uint32_t x) {                       \
        MIX(x);                                                        \
        return chosen##n(x);                                           \
    }
REP8(DEF)
#define PTR(n) chosen##n,
static fn volatile in_data[] = { REP8(PTR) };

int main(void) {
    uint32_t x = 5;
#define RUN(n)                                    \
    {                                             \
        fn volatile in_code = chosen##n;          \
        uint32_t r = ref(x), w = ref(ref(r)) + n; \
        CHECK(call##n(x) == w + 1);               \
        CHECK(tail##n(x) == w);                   \
        CHECK(in_data[n](r) == w);                \
        CHECK(in_code(r) == w);                   \
        x = w;                                    \
    }
    REP8(RUN)
    /* The C library's own ifuncs are hand-written and branch into each other. */
    static unsigned char buf[1200];
    void *(*volatile move)(void *, const void *, size_t) = memmove;
    for (int len = 0; len < 600; len += 1 + len / 8)
        for (int to = 0; to < 40; to += 3) {
            for (int i = 0; i < 700; i++)
                buf[i] = i;
            move(buf + to, buf + 17, len);
            for (int i = 0; i < len; i++)
                CHECK(buf[to + i] == (unsigned char)(17 + i));
        }
    printf("ifunc %08x\n", x);
    return 0;
}

/* Functions that end in a call which never returns: the return address is the first byte after
   the function and must still unwind. Also a callee that returns only sometimes, and a function
   with no instructions, which may share its address with the next one. */
#include "case.h"

#include <setjmp.h>

static jmp_buf jb;
static volatile uint32_t cell, cleaned;

[[noreturn]] static OPAQUE void by_throw(uint32_t x) { throw x; }

[[noreturn]] static OPAQUE void by_jump(uint32_t x) {
    cell = x;
    longjmp(jb, 1);
}

[[noreturn]] static OPAQUE void by_exit(uint32_t x) {
    printf("noreturn-end %08x\n", x);
    exit(0);
}

static OPAQUE void sometimes(uint32_t x) {
    if (x & 1)
        by_throw(x);
}

struct Guard {
    ~Guard() { cleaned = cleaned + 1; }
};

#define DEF(n)                                          \
    static OPAQUE void throws##n(uint32_t x) {          \
        x += n;                                         \
        MIX(x);                                         \
        by_throw(x);                                    \
    }                                                   \
    static OPAQUE void guarded##n(uint32_t x) {         \
        Guard g;                                        \
        x += n;                                         \
        MIX(x);                                         \
        by_throw(x);                                    \
    }                                                   \
    static OPAQUE void jumps##n(uint32_t x) {           \
        x += n;                                         \
        MIX(x);                                         \
        by_jump(x);                                     \
    }                                                   \
    static OPAQUE void promised##n(uint32_t x) {        \
        x += n;                                         \
        MIX(x);                                         \
        sometimes(x | 1);                               \
        __builtin_unreachable();                        \
    }                                                   \
    OPAQUE void empty##n() { __builtin_unreachable(); } \
    static OPAQUE uint32_t returns##n(uint32_t x) {     \
        MIX(x);                                         \
        sometimes(x & ~1u);                             \
        MIX(x);                                         \
        return x + n;                                   \
    }
REP8(DEF)

static OPAQUE uint32_t caught(void (*f)(uint32_t), uint32_t x) {
    if (setjmp(jb))
        return cell;
    try {
        f(x);
    } catch (uint32_t e) { return e; }
    return 0;
}

int main() {
    uint32_t x = 4;
#define RUN(n)                                    \
    {                                             \
        uint32_t w = ref(x + n);                  \
        CHECK(caught(throws##n, x) == w);         \
        CHECK(caught(guarded##n, x) == w);        \
        CHECK(caught(jumps##n, x) == w);          \
        CHECK(caught(promised##n, x) == (w | 1)); \
        CHECK(returns##n(x) == ref(ref(x)) + n);  \
        x = w;                                    \
    }
    REP8(RUN)
    CHECK(cleaned == 8);
    by_exit(x);
}

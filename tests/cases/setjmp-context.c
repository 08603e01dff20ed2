// static: the functions that return twice
/* Calls that return twice or on another stack, each inside a repeated sequence: setjmp,
   sigsetjmp, vfork, swapcontext. An outlined frame around such a call is dead on the second return. */
#include "case.h"

#include <setjmp.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

static jmp_buf jb;
static sigjmp_buf sjb;
static ucontext_t home, co;
static volatile uint32_t cell;

static OPAQUE void scribble(void) {
    volatile char b[512];
    for (int i = 0; i < 512; i++)
        b[i] = -1;
    (void)b[0];
}

static OPAQUE void jump(int sig) {
    scribble();
    if (sig)
        siglongjmp(sjb, 1);
    longjmp(jb, 1);
}

#define PRE              \
    volatile uint32_t v; \
    MIX(x);              \
    v = x;
#define POST(n)     \
    uint32_t y = v; \
    MIX(y);         \
    return y + n;
#define DEF(n)                                    \
    static OPAQUE uint32_t plain##n(uint32_t x) { \
        PRE                                       \
        if (!setjmp(jb)) {                        \
            v += n;                               \
            jump(0);                              \
            v = 0;                                \
        }                                         \
        POST(n)                                   \
    }                                             \
    static OPAQUE uint32_t sig##n(uint32_t x) {   \
        PRE                                       \
        if (!sigsetjmp(sjb, 1)) {                 \
            v += n;                               \
            jump(1);                              \
            v = 0;                                \
        }                                         \
        POST(n)                                   \
    }                                             \
    static OPAQUE uint32_t spawn##n(uint32_t x) { \
        PRE                                       \
        int st;                                   \
        pid_t p = vfork();                        \
        if (!p)                                   \
            _exit(n);                             \
        CHECK(waitpid(p, &st, 0) == p);           \
        v += WEXITSTATUS(st);                     \
        POST(n)                                   \
    }
REP8(DEF)

static void coroutine(void) {
    uint32_t x = 1;
#define YIELD(n)             \
    MIX(x);                  \
    cell = x;                \
    swapcontext(&co, &home); \
    x += n;
    REP8(YIELD)
    cell = 0;
}

int main(void) {
    static char stack[1 << 16] __attribute__((aligned(16)));
#define RUN(n)                            \
    {                                     \
        uint32_t w = ref(ref(n) + n) + n; \
        CHECK(plain##n(n) == w);          \
        CHECK(sig##n(n) == w);            \
        CHECK(spawn##n(n) == w);          \
    }
    REP8(RUN)
    getcontext(&co);
    co.uc_stack.ss_sp = stack;
    co.uc_stack.ss_size = sizeof stack;
    co.uc_link = &home;
    makecontext(&co, coroutine, 0);
    static uint32_t want = 1;
#define RESUME(n)            \
    swapcontext(&home, &co); \
    want = ref(want);        \
    CHECK(cell == want);     \
    want += n;
    REP8(RESUME)
    swapcontext(&home, &co);
    CHECK(cell == 0);
    printf("setjmp-context %08x\n", want);
    return 0;
}

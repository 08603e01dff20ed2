// skip: ppc64/*
// static: the start-up code walks these arrays
/* Code reached only through init/fini arrays and __start_/__stop_ ranges, a named code section
   whose bounds are observed, linker-defined symbols, and pointers just outside an object. */
#include "case.h"

#include <string.h>
#include <unistd.h>

static volatile uint32_t state = 1;
#define STEP(k)             \
    {                       \
        uint32_t x = state; \
        MIX(x);             \
        state = x + (k);    \
    }

struct entry {
    uint32_t (*fn)(uint32_t);
    uintptr_t id;
};

#define DEF(n)                                                                                 \
    __attribute__((constructor(200 + n))) static void ctor##n(void) STEP(n)                    \
        __attribute__((destructor(200 + n))) static void dtor##n(void) STEP(50 + n)            \
            __attribute__((section("case_code"))) static OPAQUE uint32_t hook##n(uint32_t x) { \
        MIX(x);                                                                                \
        return x + n;                                                                          \
    }                                                                                          \
    __attribute__((used, section("case_table"), aligned(8))) static struct entry entry##n = { hook##n, n };
REP8(DEF)
static void early(void) STEP(99)
    __attribute__((used, section(".preinit_array"))) static void (*early_ptr)(void) = early;
extern struct entry __start_case_table[], __stop_case_table[];
extern char __start_case_code[], __stop_case_code[], __ehdr_start[], etext[], edata[], end[];
extern void absent(void) __attribute__((weak));
static uint32_t want = 1, zeroed[64];
static uint32_t *volatile past_end = zeroed + 64;

static void at_exit(void) STEP(77) __attribute__((destructor(101))) static void last(void) {
    want = ref(want) + 77;
    for (int n = 7; n >= 0; n--)
        want = ref(want) + 50 + n;
    printf("ctors-sections %08x%s\n", state, state == want ? "" : " FAIL");
    fflush(stdout);
    if (state != want)
        _exit(1);
}

static OPAQUE int below(const void *a, const void *b) { return (uintptr_t)a < (uintptr_t)b; }

int main(void) {
    want = ref(want) + 99;
    for (int n = 0; n < 8; n++)
        want = ref(want) + n;
    CHECK(state == want);
    unsigned seen = 0;
    for (struct entry *e = __start_case_table; below(e, __stop_case_table); e++) {
        CHECK(e->fn(3) == ref(3) + e->id);
        CHECK(!below(e->fn, __start_case_code) && below(e->fn, __stop_case_code));
        seen += 1u << e->id;
    }
    CHECK(seen == 255);
    CHECK(memcmp(__ehdr_start, "\177ELF", 4) == 0);
    CHECK(below(__ehdr_start, main) && below(main, etext));
    CHECK(below(&want, edata) && !below(zeroed, edata) && !below(end, past_end));
    CHECK(past_end - zeroed == 64 && past_end[-1] == 0);
    if (absent)
        absent();
    atexit(at_exit);
    return 0;
}

/* Labels as values: a pointer table, tables of label differences (which have no relocation),
   and a label address that outlives the call that took it. */
#include "case.h"

#define OP(n)       \
    op##n : MIX(x); \
    x += 5 * n + 1; \
    NEXT;
#define ABS(n) &&op##n,
#define DIFF(n) &&op##n - &&op3,

static OPAQUE uint32_t by_pointer(const unsigned char *p, uint32_t x) {
    static const void *const tab[] = { REP8(ABS) && done };
#define NEXT goto *tab[*p++]
    NEXT;
    REP8(OP)
done:
    return x;
#undef NEXT
}

#define NEXT goto *(&&op3 + tab[*p++])
#define BY_DIFF(name, type)                                           \
    static OPAQUE uint32_t name(const unsigned char *p, uint32_t x) { \
        static const type tab[] = { REP8(DIFF) && done - &&op3 };     \
        NEXT;                                                         \
        REP8(OP)                                                      \
    done:                                                             \
        return x;                                                     \
    }
BY_DIFF(by_int_diff, int)
#ifdef __clang__ /* rejects the narrow initializer */
BY_DIFF(by_short_diff, int)
#else
BY_DIFF(by_short_diff, short)
#endif
#undef NEXT

/* Direct threading: a call with p == NULL only translates the program. */
static OPAQUE uint32_t threaded(const unsigned char *src, void **code, void **p, uint32_t x) {
    if (!p) {
        void *volatile tab[] = { REP8(ABS) && done };
        do
            *code++ = tab[*src];
        while (*src++ != 8);
        return 0;
    }
#define NEXT goto **p++
    NEXT;
    REP8(OP)
done:
    return x;
}

int main(void) {
    unsigned char prog[65];
    void *code[65];
    uint32_t want = 7;
    for (int i = 0; i < 64; i++) {
        prog[i] = (i * 5 + i / 8) & 7;
        want = ref(want) + 5 * prog[i] + 1;
    }
    prog[64] = 8;
    CHECK(by_pointer(prog, 7) == want);
    CHECK(by_int_diff(prog, 7) == want);
    CHECK(by_short_diff(prog, 7) == want);
    threaded(prog, code, NULL, 0);
    CHECK(threaded(NULL, NULL, code, 7) == want);
    printf("computed-goto %08x\n", want);
    return 0;
}

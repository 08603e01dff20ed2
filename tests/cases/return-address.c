// flags: -fno-omit-frame-pointer
/* Code that reads its return address or frame record. Strict part: the value equals what the
   unwinder reports, and the frame chain is intact. Policy part (compile with -DRELAXED to drop it):
   calls made from different functions still have different return addresses. */
#include "case.h"

#include <unwind.h>

struct walk {
    void *want;
    int found;
};

static _Unwind_Reason_Code visit(struct _Unwind_Context *c, void *arg) {
    struct walk *w = arg;
    w->found |= (void *)_Unwind_GetIP(c) == w->want;
    return _URC_NO_REASON;
}

static OPAQUE int on_stack(void *ra) {
    struct walk w = { ra, 0 };
    _Unwind_Backtrace(visit, &w);
    return w.found;
}

static void *volatile seen, *volatile frame;
#define DEF(n)                                     \
    static OPAQUE uint32_t leaf##n(uint32_t x) {   \
        MIX(x);                                    \
        seen = __builtin_return_address(0);        \
        MIX(x);                                    \
        return x + n;                              \
    }                                              \
    static OPAQUE uint32_t framed##n(uint32_t x) { \
        MIX(x);                                    \
        seen = __builtin_return_address(0);        \
        x += on_stack(seen);                       \
        MIX(x);                                    \
        return x + n;                              \
    }                                              \
    static OPAQUE uint32_t site##n(uint32_t x) {   \
        MIX(x);                                    \
        x = leaf0(x);                              \
        MIX(x);                                    \
        return x + n;                              \
    }                                              \
    static OPAQUE uint32_t parent##n(uint32_t x) { \
        frame = __builtin_frame_address(0);        \
        MIX(x);                                    \
        x += chained();                            \
        MIX(x);                                    \
        return x + n;                              \
    }

static OPAQUE int chained(void) { return on_stack(0) >= 0 && *(void **)__builtin_frame_address(0) == frame; }
REP8(DEF)
typedef uint32_t (*fn)(uint32_t);
#define ROW(n) { leaf##n, framed##n, site##n, parent##n },
static const fn tab[8][4] = { REP8(ROW) };

static OPAQUE uint32_t one_site(fn f, uint32_t x) {
    x = f(x);
    __asm__ volatile("" : "+r"(x));
    return x;
}

int main(void) {
    uint32_t x = 6;
    void *first = 0, *sites[8];
    for (int n = 0; n < 8; n++) {
        CHECK(one_site(tab[n][0], x) == ref(ref(x)) + n);
        if (!n)
            first = seen;
        CHECK(seen == first);
        CHECK(one_site(tab[n][1], x) == ref(ref(x) + 1) + n && seen == first);
        CHECK(tab[n][2](x) == ref(ref(ref(ref(x)))) + n);
        sites[n] = seen;
        CHECK(sites[n] != first);
#ifndef RELAXED
        for (int i = 0; i < n; i++)
            CHECK(sites[i] != sites[n]);
#endif
        CHECK(tab[n][3](x) == ref(ref(x) + 1) + n);
        x = ref(x);
    }
    printf("return-address %08x\n", x);
    return 0;
}

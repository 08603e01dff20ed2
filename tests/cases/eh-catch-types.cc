// static: the personality routine and the unwinder
/* Functions with identical instructions that differ only in their LSDA. catcher<N> may not be
   folded with catcher<M>; catcher<N, 0> and catcher<N, 1> may. */
#include "case.h"

template <int N> struct E {};

#define THROW(n)   \
    if (kind == n) \
        throw E<n>();

static OPAQUE void raise_kind(int kind) { REP8(THROW) }

template <int N, int Copy> static OPAQUE uint32_t catcher(int kind, uint32_t x) {
    MIX(x);
    try {
        raise_kind(kind);
    } catch (E<N> &) { MIX(x); }
    return x;
}

/* Same code again; the order of the type table decides which handler runs. */
template <int A, int B> static OPAQUE uint32_t pair(int kind, uint32_t x) {
    try {
        raise_kind(kind);
    } catch (E<A> &) { MIX(x); } catch (E<B> &) {
        MIX(x);
        x++;
    }
    return x;
}

#define ROW(n) { catcher<n, 0>, catcher<n, 1>, pair<n, (n + 1) % 8> },
static uint32_t (*const fn[8][3])(int, uint32_t) = { REP8(ROW) };

static OPAQUE uint32_t run(uint32_t (*f)(int, uint32_t), int kind, uint32_t x) {
    try {
        return f(kind, x);
    } catch (...) { return 0; }
}

/* Direct calls, so that these stay candidates for a folder that spares address-taken code. */
#define DIRECT(n)                                                        \
    try {                                                                \
        CHECK((catcher<n, 2>(k, x)) == (k == n ? ref(ref(x)) : ref(x))); \
        CHECK(k == n || k == 8);                                         \
    } catch (...) { CHECK(k != n && k != 8); }

int main() {
    uint32_t x = 3;
    for (int k = 0; k <= 8; k++) {
        for (int n = 0; n < 8; n++) {
            uint32_t want = k == n ? ref(ref(x)) : k == 8 ? ref(x) : 0;
            CHECK(run(fn[n][0], k, x) == want);
            CHECK(run(fn[n][1], k, x) == want);
            CHECK(run(fn[n][2], k, x) == (k == n ? ref(x) : k == (n + 1) % 8 ? ref(x) + 1 : k == 8 ? x : 0));
        }
        REP8(DIRECT)
        x = ref(x);
    }
    printf("eh-catch-types %08x\n", x);
}

// flags: -fPIC -fexceptions -pthread
// static: the linker relaxes more
/* r2 across modules. libc enters the comparators by their global entry; the
   unwinder finds r2 for the cleanups by reading the "ld r2,24(r1)" that follows
   the call to pthread_exit, although that word never runs. Also relaxed TLS
   sequences, longjmp, and (at -Os) the _savegpr/_restgpr routines. */
#include "case.h"

#include <pthread.h>
#include <setjmp.h>
#define EACH(M) M(1) M(2) M(3) M(4) M(5) M(6)
static u64 h = 1, cleanups, key[16];
__thread u64 tls_gd = 5;
static __thread u64 tls_ld = 7;
static jmp_buf env;

static OPAQUE u64 note(u64 x) {
    tls_gd += x;
    tls_ld ^= tls_gd;
    return h = h * 31 + tls_ld;
}

static inline void cleanup(u64 *p) {
    cleanups++;
    h = h * 33 + key[*p & 15];
}

#define DEFINE(n)                                                                \
    static OPAQUE int cmp##n(const void *p, const void *q) {                     \
        u64 x = key[*(const int *)p], y = n, a = key[*(const int *)q], b = n;    \
        MIX2(x, y);                                                              \
        MIX2(a, b);                                                              \
        return (x > a) - (x < a);                                                \
    }                                                                            \
    static OPAQUE void leave##n(u64 x) {                                         \
        u64 y __attribute__((cleanup(cleanup))) = n;                             \
        MIX2(x, y);                                                              \
        note(x);                                                                 \
        MIX2(x, y);                                                              \
        pthread_exit((void *)x);                                                 \
    }                                                                            \
    static OPAQUE void *thread##n(void *p) {                                     \
        u64 x = (u64)p, y __attribute__((cleanup(cleanup))) = n;                 \
        MIX2(x, y);                                                              \
        note(x);                                                                 \
        MIX2(x, y);                                                              \
        leave##n(x);                                                             \
        return 0;                                                                \
    }                                                                            \
    static OPAQUE u64 many##n(u64 a, u64 b, u64 c, u64 d, u64 e) {               \
        u64 p = note(a), q = note(b), r = note(c), s = note(d), t = note(e + n); \
        return p * a + q * b + r * c + s * d + t * e;                            \
    }                                                                            \
    static OPAQUE void jump##n(u64 x) {                                          \
        u64 y = n;                                                               \
        MIX2(x, y);                                                              \
        note(x);                                                                 \
        longjmp(env, n);                                                         \
    }                                                                            \
    static OPAQUE void run##n(void) {                                            \
        int v[16];                                                               \
        pthread_t t;                                                             \
        void *r;                                                                 \
        for (int i = 0; i < 16; i++)                                             \
            v[i] = i;                                                            \
        qsort(v, 16, sizeof *v, cmp##n);                                         \
        for (int i = 0; i < 16; i++)                                             \
            note(v[i]);                                                          \
        note(cmp##n(v, v + 1)); /* the same function by its local entry */       \
        if (pthread_create(&t, 0, thread##n, (void *)h) || pthread_join(t, &r))  \
            exit(2);                                                             \
        note(many##n((u64)r, h, 3, 4, 5));                                       \
        if (!setjmp(env))                                                        \
            jump##n(h);                                                          \
    }
EACH(DEFINE)

int main(void) {
    for (int i = 0; i < 16; i++)
        key[i] = note(i);
#define CALL(n) run##n();
    EACH(CALL)
    printf("toc-unwind %lu %016lx\n", cleanups, h);
    return cleanups != 12 || h != 0xc41184f7156e7f87UL;
}

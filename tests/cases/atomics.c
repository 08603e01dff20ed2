// flags: -pthread
/* Repeated atomic operations under contention. On AArch64 both the libgcc routines and inline
   LL/SC loops are used. An emulator may not notice a store added inside such a loop: inspect
   the output as well. */
#include "case.h"

#include <pthread.h>

enum { THREADS = 3, ROUNDS = 2000 };

static uint32_t added, swapped, linked, locked;
static unsigned char lock;

static inline __attribute__((always_inline)) void llsc_add(uint32_t *p, uint32_t v) {
#if defined __aarch64__
    uint32_t t, fail;
    __asm__ volatile("1: ldaxr %w0, %2\n add %w0, %w0, %w3\n eor %w0, %w0, %w3\n eor %w0, %w0, %w3\n"
                     " stlxr %w1, %w0, %2\n cbnz %w1, 1b"
                     : "=&r"(t), "=&r"(fail), "+Q"(*p)
                     : "r"(v)
                     : "memory");
#else
    __atomic_fetch_add(p, v, __ATOMIC_ACQ_REL);
#endif
}

#define DEF(n)                                                                                                  \
    static OPAQUE void op##n(uint32_t x) {                                                                      \
        x += n;                                                                                                 \
        MIX(x);                                                                                                 \
        __atomic_fetch_add(&added, x, __ATOMIC_SEQ_CST);                                                        \
        uint32_t old = __atomic_load_n(&swapped, __ATOMIC_RELAXED);                                             \
        while (!__atomic_compare_exchange_n(&swapped, &old, old + x, 1, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED)) {} \
        llsc_add(&linked, x);                                                                                   \
        while (__atomic_exchange_n(&lock, 1, __ATOMIC_ACQUIRE))                                                 \
            sched_yield();                                                                                      \
        locked += x;                                                                                            \
        __atomic_store_n(&lock, 0, __ATOMIC_RELEASE);                                                           \
    }
REP8(DEF)

static void *work(void *arg) {
#define CALL(n) op##n(i);
    for (int i = 0; i < ROUNDS; i++) {
        REP8(CALL)
    }
    return arg;
}

int main(void) {
    pthread_t t[THREADS];
    uint32_t want = 0;
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&t[i], 0, work, 0) == 0);
    for (int i = 0; i < ROUNDS; i++)
        for (int n = 0; n < 8; n++)
            want += THREADS * ref(i + n);
    for (int i = 0; i < THREADS; i++)
        pthread_join(t[i], 0);
    CHECK(added == want && swapped == want && linked == want && locked == want);
    printf("atomics %08x\n", want);
    return 0;
}

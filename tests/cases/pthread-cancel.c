// flags: -pthread -fexceptions
// static: the unwinding starts in the library
/* Forced unwinding (pthread_cancel, pthread_exit) through C frames with cleanups. */
#include "case.h"

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

static sem_t ready;
static uint32_t trace;
static int by_exit;

static OPAQUE void note(void *p) { trace = trace * 31 + *(uint32_t *)p; }

static OPAQUE void block(void) {
    sem_post(&ready);
    if (by_exit)
        pthread_exit(&by_exit);
#ifdef __powerpc64__
    /* Cancelling a blocked call unwinds through a signal frame, which fails under qemu-ppc64le 7.2. */
    while (!by_exit) {
        pthread_testcancel();
        sched_yield();
    }
#else
    while (!by_exit)
        pause();
#endif
}

#define DEF(n)                                             \
    static OPAQUE uint32_t inner##n(uint32_t x) {          \
        MIX(x);                                            \
        uint32_t a __attribute__((cleanup(note))) = x + n; \
        MIX(x);                                            \
        uint32_t b __attribute__((cleanup(note))) = x;     \
        block();                                           \
        MIX(x);                                            \
        return x;                                          \
    }                                                      \
    static void *thread##n(void *arg) {                    \
        uint32_t x = (uintptr_t)arg;                       \
        MIX(x);                                            \
        uint32_t c = x;                                    \
        pthread_cleanup_push(note, &c);                    \
        trace += inner##n(x);                              \
        pthread_cleanup_pop(0);                            \
        return 0;                                          \
    }
REP8(DEF)
#define PTR(n) thread##n,
static void *(*const fn[])(void *) = { REP8(PTR) };

int main(void) {
    uint32_t sum = 0;
    sem_init(&ready, 0, 0);
    for (uintptr_t i = 0; i < 16; i++) {
        pthread_t t;
        void *result;
        trace = 0;
        by_exit = i / 8;
        CHECK(pthread_create(&t, 0, fn[i % 8], (void *)i) == 0);
        while (sem_wait(&ready)) {}
        if (!by_exit) {
            usleep(2000);
            CHECK(pthread_cancel(t) == 0);
        }
        CHECK(pthread_join(t, &result) == 0);
        CHECK(result == (by_exit ? (void *)&by_exit : PTHREAD_CANCELED));
        uint32_t c = ref(i), a = ref(c) + i % 8, b = ref(ref(c));
        CHECK(trace == (b * 31 + a) * 31 + c);
        sum += trace;
    }
    printf("pthread-cancel %08x\n", sum);
    return 0;
}

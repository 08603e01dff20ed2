// flags: -pthread
/* Repeated lwarx/stwcx. loops (one form has the EH hint that old decoders
   reject) and system calls, whose register uses are all implicit. */
#include "case.h"

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#define EACH(M) M(1) M(2) M(3) M(4) M(5) M(6) M(7) M(8)
static u64 total, guarded;
static unsigned lock;
static unsigned char small[4];

#define SYSCALL(insn, ...)                                                                                \
    register long r0 __asm__("r0") = SYS_write, r3 __asm__("r3") = fd;                                    \
    register const char *r4 __asm__("r4") = s;                                                            \
    register long r5 __asm__("r5") = 2;                                                                   \
    __asm__ volatile(insn                                                                                 \
                     : "+r"(r0), "+r"(r3), "+r"(r4), "+r"(r5)                                             \
                     :                                                                                    \
                     : "r6", "r7", "r8", "r9", "r10", "r11", "r12", "ctr", "xer", "memory", __VA_ARGS__); \
    return r3
#define DEFINE(n)                                                             \
    OPAQUE void atomic##n(void) {                                             \
        unsigned t;                                                           \
        __atomic_fetch_add(&total, n, __ATOMIC_SEQ_CST);                      \
        __atomic_fetch_add(&small[n & 3], 1, __ATOMIC_ACQ_REL);               \
        __asm__ volatile("1: lwarx %0,0,%1,1\n cmpwi %0,0\n bne- 1b\n"        \
                         "stwcx. %2,0,%1\n bne- 1b\n isync"                   \
                         : "=&r"(t)                                           \
                         : "r"(&lock), "r"(1)                                 \
                         : "cr0", "memory");                                  \
        guarded += n;                                                         \
        __atomic_store_n(&lock, 0, __ATOMIC_RELEASE);                         \
    }                                                                         \
    /* sc reports failure in CR0.SO and keeps LR. */                          \
    OPAQUE long sc##n(long fd) {                                              \
        const char *s = #n "\n";                                              \
        SYSCALL("sc\n bns+ 1f\n neg 3,3\n1:", "cr0");                         \
    }                                                                         \
    /* scv 0 returns -errno and destroys LR. */                               \
    OPAQUE long scv##n(long fd) {                                             \
        const char *s = #n "\n";                                              \
        SYSCALL(".long 0x44000001", "lr", "cr0", "cr1", "cr5", "cr6", "cr7"); \
    }
EACH(DEFINE)

static void *work(void *p) {
#define ATOMIC(n) atomic##n();
    for (int i = 0; i < 1000; i++) {
        EACH(ATOMIC)
    }
    return p;
}

int main(void) {
    pthread_t t[2];
    int bad = 0, has_scv = getauxval(AT_HWCAP2) & 0x00100000;
    for (int i = 0; i < 2; i++)
        if (pthread_create(t + i, 0, work, 0))
            return 2;
    for (int i = 0; i < 2; i++)
        pthread_join(t[i], 0);
#define CALL(n) bad |= sc##n(1) != 2 || sc##n(-1) != -9 || (has_scv && scv##n(-1) != -9);
    EACH(CALL)
    for (int i = 0; i < 4; i++)
        bad |= small[i] != 4000 % 256;
    printf("atomic-syscall %lu %lu %d\n", total, guarded, bad);
    return bad || total != 72000 || guarded != 72000;
}

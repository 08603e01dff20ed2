// flags: -fasynchronous-unwind-tables
// skip: aarch64/clang-Oz-lld
// static: the unwinder and the signal frame
/* _Unwind_Backtrace from a signal handler must get through whatever was interrupted: first at a
   faulting load in the middle of a repeated sequence, then at arbitrary timer ticks.
   Extra frames are allowed; losing the caller of drive() is not. */
#if defined __powerpc64__ && defined __OPTIMIZE_SIZE__ && !defined __clang__
#pragma GCC optimize("O2") /* -Os uses the linker's _savegpr/_restgpr routines, which have no FDE */
#endif
#include "case.h"
#include "signal-walk.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>

enum { SPAN = 1 << 16, TICKS = 200 };

static volatile uint32_t *page;
static volatile sig_atomic_t armed, samples, lost;

static void handler(int sig, siginfo_t *info, void *uc) {
    struct walk w = { 0 };
    (void)info;
    if (armed) {
        walk_from(uc, &w);
        lost += !w.found;
        samples++;
    }
    if (sig == SIGSEGV)
        mprotect((void *)page, SPAN, PROT_READ);
}

#define DEF(n)                                                           \
    static OPAQUE uint32_t leaf##n(volatile uint32_t *p, uint32_t x) {   \
        MIX(x);                                                          \
        x += *p;                                                         \
        MIX(x);                                                          \
        return x + n;                                                    \
    }                                                                    \
    static OPAQUE uint32_t framed##n(volatile uint32_t *p, uint32_t x) { \
        volatile uint32_t pad[4 * n + 4];                                \
        MIX(x);                                                          \
        pad[0] = x + *p;                                                 \
        x = leaf##n(p, pad[0]);                                          \
        MIX(x);                                                          \
        return x + pad[0];                                               \
    }
REP8(DEF)
#define PTR(n) leaf##n, framed##n,
static uint32_t (*const volatile fn[])(volatile uint32_t *, uint32_t) = { REP8(PTR) };
static uint32_t want[16];

static OPAQUE int drive(int timer) {
    int bad = 0;
    anchor = __builtin_return_address(0);
    samples = 0;
    armed = 1;
    do
        for (int i = 0; i < 16; i++) {
            if (!timer)
                mprotect((void *)page, SPAN, PROT_NONE);
            bad += fn[i](page, i) != want[i];
        }
    while (timer && samples < TICKS);
    armed = 0;
    return bad;
}

int main(void) {
    for (int i = 0; i < 16; i++)
        want[i] = i & 1 ? ref(ref(ref(ref(i))) + i / 2) + ref(i) : ref(ref(i)) + i / 2;
    page = mmap(0, SPAN, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(page != MAP_FAILED);
    struct walk warm = { 0 };
    _Unwind_Backtrace(visit, &warm); /* lazy set-up happens outside the handler */
    struct sigaction sa = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO };
    sigaction(SIGSEGV, &sa, 0);
    sigaction(SIGALRM, &sa, 0);
    CHECK(drive(0) == 0);
    CHECK(samples == 16 && lost == 0);
    signal(SIGSEGV, SIG_DFL);
    struct itimerval on = { { 0, 2000 }, { 0, 2000 } }, off = { { 0, 0 }, { 0, 0 } };
    setitimer(ITIMER_REAL, &on, 0);
    int bad = drive(1);
    setitimer(ITIMER_REAL, &off, 0);
    CHECK(bad == 0 && lost == 0);
    printf("async-unwind %08x\n", want[15]);
    return 0;
}

// flags: -fasynchronous-unwind-tables
/* _Unwind_Backtrace from a signal handler must get through whatever was interrupted: first at a
   faulting load in the middle of a repeated sequence, then at arbitrary timer ticks.
   Extra frames are allowed; losing the caller of drive() is not. */
#if defined __powerpc64__ && defined __OPTIMIZE_SIZE__ && !defined __clang__
#pragma GCC optimize("O2") /* -Os uses the linker's _savegpr/_restgpr routines, which have no FDE */
#endif
#include "case.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unwind.h>

enum { SPAN = 1 << 16, TICKS = 200 };

static volatile uint32_t *page;
static void *volatile anchor;
static volatile sig_atomic_t armed, samples, lost;

struct walk {
    int depth, found;
};

static _Unwind_Reason_Code visit(struct _Unwind_Context *c, void *arg) {
    struct walk *w = arg;
    w->found = (void *)_Unwind_GetIP(c) == anchor;
    return w->found || ++w->depth > 32 ? _URC_END_OF_STACK : _URC_NO_REASON;
}
#ifdef __powerpc64__
/* The signal trampoline of qemu-ppc64le 7.2 cannot be unwound. This shim stands in for it: its
   CFI says that the caller's registers are the saved ones in regs[]. */
__attribute__((used)) static void walk_here(struct walk *w) { _Unwind_Backtrace(visit, w); }

void signal_shim(struct walk *w, void *regs) __attribute__((visibility("hidden")));
__asm__(".pushsection .text\n.balign 4\n.globl signal_shim\n.type signal_shim, @function\n"
        ".macro saved col, slot\n"
        ".cfi_escape 0x10, \\col, 3, 0x8f, ((8 * \\slot) & 127) | 128, (8 * \\slot) >> 7\n.endm\n"
        "signal_shim: mflr 0\n std 0, 16(1)\n stdu 1, -48(1)\n std 31, 40(1)\n mr 31, 4\n"
        ".cfi_startproc\n.cfi_signal_frame\n.cfi_return_column 67\n.cfi_escape 0x0f, 3, 0x8f, 8, 6\n"
        ".irp r, 0,2,3,4,5,6,7,8,9,10,11,12,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
        "saved \\r, \\r\n.endr\n saved 65, 36\n saved 67, 32\n bl walk_here\n nop\n.cfi_endproc\n"
        " ld 31, 40(1)\n addi 1, 1, 48\n ld 0, 16(1)\n mtlr 0\n blr\n"
        ".size signal_shim, . - signal_shim\n.popsection\n");

static void walk_from(ucontext_t *uc, struct walk *w) { signal_shim(w, uc->uc_mcontext.gp_regs); }
#else
static void walk_from(ucontext_t *uc, struct walk *w) {
    (void)uc;
    _Unwind_Backtrace(visit, w);
}
#endif
static void handler(int sig, siginfo_t *info, void *uc) {
    struct walk w = { 0, 0 };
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
    struct walk warm = { 0, 0 };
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

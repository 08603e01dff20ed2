// flags: -fnon-call-exceptions
// skip: ppc64*/* aarch64/clang*
/* A load faults in a frameless leaf, the signal handler throws, and the leaf's caller catches. libgcc tells
   frames apart by their stack pointer, so an outlined load must not leave two callers with the same one. */
#include "case.h"

#include <csignal>
#include <sys/mman.h>

/* Each leaf ends differently, so its repeated middle can be shared only by a call. */
#define LEAF(n)                                                        \
    static OPAQUE uint32_t leaf##n(volatile uint32_t *p, uint32_t x) { \
        MIX(x);                                                        \
        x += *p;                                                       \
        MIX(x);                                                        \
        return x + n + 1;                                              \
    }
REP8(LEAF)
#define POINTER(n) leaf##n,
static uint32_t (*volatile leaves[])(volatile uint32_t *, uint32_t) = { REP8(POINTER) };

static void on_fault(int signal) { throw signal; }

int main() {
    struct sigaction action = {};
    action.sa_handler = on_fault;
    action.sa_flags = SA_NODEFER;
    sigaction(SIGSEGV, &action, nullptr);
    auto *forbidden = (uint32_t *)mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uint32_t three = 3, caught = 0;
    for (uint32_t n = 0; n < 8; n++) {
        CHECK(leaves[n](&three, n) == ref(ref(n) + 3) + n + 1);
        try {
            leaves[n](forbidden, n);
        } catch (int signal) { caught += signal == SIGSEGV; }
    }
    CHECK(caught == 8);
    printf("signal-throw %u\n", caught);
    return 0;
}

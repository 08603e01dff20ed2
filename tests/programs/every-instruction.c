/* Unwinds from each instruction of f0 to f7 and of whatever they share. It reads the instructions' addresses, puts an
   illegal instruction at one at a time, and runs the functions. Link it as a non-PIE. */
#include "driver.h"
#include "signal-walk.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __x86_64__
static const char illegal[1] = { 0x06 };
#else
static const char illegal[4] = { 0 };
#endif

static char *volatile place;
static char saved[sizeof illegal];
static volatile int stops;

uint32_t callee(uint32_t x)
{
    return x * 7 + 3;
}

static void store(const char *bytes)
{
    uintptr_t page_size = getpagesize();
    CHECK(!mprotect((void *)((uintptr_t)place & -page_size), page_size, PROT_READ | PROT_WRITE | PROT_EXEC));
    memcpy(place, bytes, sizeof illegal);
    __builtin___clear_cache(place, place + sizeof illegal);
}

static void on_illegal(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info;
    struct walk walk = { 0 };
    store(saved);
    walk_from(context, &walk);
    if (!walk.found) {
        printf("cannot unwind from %p\n", place);
        exit(1);
    }
    stops++;
}

static OPAQUE uint32_t drive(subject *function)
{
    static uint32_t words[64];
    anchor = __builtin_return_address(0);
    return function(5, words) + 1;
}

int main(void)
{
    static subject *const subjects[] = { f0, f1, f2, f3, f4, f5, f6, f7 };
    sigaction(SIGILL, &(struct sigaction){ .sa_sigaction = on_illegal, .sa_flags = SA_SIGINFO }, NULL);
    for (u64 address; scanf("%lx%*[^\n]", &address) == 1;) {
        place = (char *)address;
        memcpy(saved, place, sizeof saved);
        for (int n = 0; n < 8; n++) {
            store(illegal);
            drive(subjects[n]);
            store(saved);
        }
    }
    printf("%d\n", stops);
    return 0;
}

/* Steps through the program that loads it, and unwinds at each instruction. It prints a line for an instruction at
 * which the frame that called main, or a register that this frame saved, is not recovered; and the callers of each
 * function.
 *
 * The file $STEPS lists the addresses that the program runs, each with 1 if a function starts there. All of them get
 * an illegal instruction, except the one that is about to run. Link the program as a non-PIE. */
#include "signal-walk.h"

#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined __x86_64__
#define PC(context) ((context)->uc_mcontext.gregs[REG_RIP])
static const char illegal[1] = { 0x06 };
static const int preserved[] = { 3, 6, 12, 13, 14, 15 };
#elif defined __aarch64__
#define PC(context) ((context)->uc_mcontext.pc)
static const char illegal[4];
static const int preserved[] = { 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29 };
#else
#define PC(context) ((context)->uc_mcontext.gp_regs[32])
static const char illegal[4];
static const int preserved[] = { 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31 };
#endif

enum { PRESERVED = sizeof preserved / sizeof *preserved, MOST_STEPS = 1 << 20, MOST_VISITS = 12, DEEPEST = 32 };

static struct step {
    char *address;
    char saved[sizeof illegal];
    int is_entry, visits;
} steps[MOST_STEPS], *previous;
static size_t step_count;

static struct state {
    uintptr_t stack, registers[PRESERVED];
} wanted, found;
static uintptr_t callers[DEEPEST + 1];

static void patch(char *address, const char *bytes)
{
    memcpy(address, bytes, sizeof illegal);
    __builtin___clear_cache(address, address + sizeof illegal);
}

static int compare_steps(const void *address, const void *step)
{
    const char *other = ((const struct step *)step)->address;
    return ((const char *)address > other) - ((const char *)address < other);
}

static void note_frame(struct _Unwind_Context *frame, const struct walk *walk)
{
    callers[walk->depth] = _Unwind_GetIP(frame);
    if (!walk->found)
        return;
    found.stack = _Unwind_GetCFA(frame);
    for (int i = 0; i < PRESERVED; i++)
        found.registers[i] = _Unwind_GetGR(frame, preserved[i]);
}

static void print_callers(const struct step *step, int depth)
{
    int first = 0;
    while (first < depth && callers[first] != (uintptr_t)step->address)
        first++;
    dprintf(STDOUT_FILENO, "\n=== frames");
    while (first < depth)
        dprintf(STDOUT_FILENO, " %lx", callers[first++]);
    dprintf(STDOUT_FILENO, "\n");
}

static void on_illegal(int number, siginfo_t *info, void *context)
{
    (void)info;
    struct step *step = bsearch((char *)PC((ucontext_t *)context), steps, step_count, sizeof *steps, compare_steps);
    if (!step || memcmp(step->saved, illegal, sizeof illegal) == 0 ||
        memcmp(step->address, illegal, sizeof illegal) != 0) {
        signal(number, SIG_DFL);
        return;
    }
    if (previous && previous->visits < MOST_VISITS)
        patch(previous->address, illegal);
    patch(step->address, step->saved);
    step->visits++;
    previous = step;
    if (!anchor)
        return;

    struct walk walk = { .note = note_frame };
    walk_from(context, &walk);
    if (!wanted.stack)
        wanted = found;
    if (walk.depth <= DEEPEST && (!walk.found || memcmp(&wanted, &found, sizeof found) != 0))
        dprintf(STDOUT_FILENO, "\n=== lost %s at %p\n", walk.found ? "a register" : "a frame", step->address);
    if (step->is_entry && walk.found)
        print_callers(step, walk.depth);
}

static void plant(FILE *list)
{
    uintptr_t page_size = getpagesize();
    char line[64], *rest;
    while (step_count < MOST_STEPS && fgets(line, sizeof line, list)) {
        struct step *step = &steps[step_count++];
        step->address = (char *)strtoul(line, &rest, 16);
        step->is_entry = rest[1] == '1';
        mprotect((void *)((uintptr_t)step->address & -page_size), page_size, PROT_READ | PROT_WRITE | PROT_EXEC);
        memcpy(step->saved, step->address, sizeof illegal);
        patch(step->address, illegal);
    }
}

__attribute__((constructor)) static void start(void)
{
    static char stack[1 << 18];
    const char *path = getenv("STEPS");
    FILE *list = path ? fopen(path, "r") : NULL;
    sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof stack }, NULL);
    sigaction(SIGILL, &(struct sigaction){ .sa_sigaction = on_illegal, .sa_flags = SA_SIGINFO | SA_ONSTACK }, NULL);
    if (list) {
        plant(list);
        fclose(list);
    }
}

typedef int main_function(int argc, char **argv);

static __attribute__((noinline)) int call_anchored(main_function *main, int argc, char **argv)
{
    anchor = __builtin_return_address(0);
    int status = main(argc, argv);
    anchor = NULL;
    return status;
}

/* Fills each preserved register with a value of its own. */
int call_main(main_function *main, int argc, char **argv)
{
#define EACH(f) f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9) f(10) f(11) f(12) f(13) f(14) f(15) f(16) f(17) f(18)
#define LOAD(n) long value##n = (sink = 0x5a5a0000 + (n), sink);
#define STORE(n) sink = value##n;
    static volatile long sink;
    EACH(LOAD)
    int status = call_anchored(main, argc, argv);
    EACH(STORE)
    return status;
}

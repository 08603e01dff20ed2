/* effects STEP <CODE: runs on the CPU under test. Runs every STEPth instruction twice, with different values in the
 * registers that it is said not to read, and checks what changes. Prints how many ran. */
#include "effects.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { REACH = 1 << 16, MARGIN = 256, PAGE = 1 << 16 };

struct value {
    u64 low, high;
};

/* The assembly's: it loads the registers from `machine`, runs `slot`, and stores them back. */
_Alignas(16) struct value machine[MAX_REGS];
extern u8 slot[];
void execute();
void finish();

static _Alignas(256) u8 memory[2 * REACH];
static volatile bool faulted;
static unsigned seed = 1, failures;

struct trial {
    struct value before[REG_COUNT], after[REG_COUNT];
    u8 window[2 * MARGIN];
};

static void skip_instruction(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info;
    faulted = true;
    RESUME_ADDRESS((ucontext_t *)context) = (u64)finish;
}

static u64 random_number()
{
    u64 number = (u64)rand_r(&seed) << 42 ^ (u64)rand_r(&seed) << 21 ^ rand_r(&seed);
    return number % 7 ? number : number % 3;
}

static struct value random_value(unsigned reg)
{
    return (struct value){ random_number() & bits_of(reg), is_vector(reg) ? random_number() : 0 };
}

static bool differ(struct value a, struct value b)
{
    return a.low != b.low || a.high != b.high;
}

static void require(bool holds, const struct form *form, const char *complaint, unsigned reg)
{
    if (!holds && failures++ < 50)
        fprintf(stderr, "%08x %08x: %s %u\n", (u32)load_uint(form->bytes, 4, false),
                (u32)load_uint(form->bytes + 4, 4, false), complaint, reg);
}

static u8 pattern(unsigned at)
{
    return (u8)(at * 167 + 13);
}

/* The access is meant to start at memory[REACH]. */
static bool run(struct trial *trial)
{
    u8 *window = memory + REACH - MARGIN;
    for (unsigned at = 0; at < 2 * MARGIN; at++)
        window[at] = pattern(at);
    memcpy(machine, trial->before, sizeof trial->before);
    faulted = false;
    execute();
    for (unsigned reg = 0; reg < REG_COUNT; reg++)
        trial->after[reg] = (struct value){ machine[reg].low & bits_of(reg), is_vector(reg) ? machine[reg].high : 0 };
    memcpy(trial->window, window, sizeof trial->window);
    return !faulted;
}

static void aim_at_memory(const struct form *form, struct value *regs)
{
    if (form->flags & FORM_INDEXED)
        for (unsigned reg = 0; reg < 32; reg++)
            if (has_reg(form->reads, reg))
                regs[reg].low = 0;
    if (form->base != NO_REG)
        regs[form->base].low = (u64)(memory + REACH) - form->offset;
}

static void check_memory(const struct form *form, const struct trial *trial)
{
    bool is_exact = form->width && !(form->flags & FORM_INDEXED);
    for (unsigned at = 0; at < 2 * MARGIN; at++) {
        bool may_change = (form->flags & FORM_STORES) && (!is_exact || at - MARGIN < form->width);
        require(may_change || trial->window[at] == pattern(at), form, "changes byte", at);
    }
    if (form->step)
        require(trial->after[form->base].low == trial->before[form->base].low + form->step, form, "steps", form->base);
}

static void check_values(const struct form *form, const struct trial *trial)
{
    struct known known = { .has_loaded = form->width && form->width <= 8 };
    for (unsigned reg = 0; reg < REG_COUNT; reg++) {
        known.regs |= reg_bit(is_vector(reg) ? NO_REG : reg);
        known.values[reg] = as_known(reg, trial->before[reg].low);
    }
    known.loaded = known.has_loaded ? load_uint(trial->window + MARGIN, form->width, false) : 0;
    u64 value;
    for_each_reg(reg, form->writes)
        if (evaluate(form, &known, reg, &value))
            require(value == as_known(reg, trial->after[reg].low), form, "has another value in register", reg);
    if ((form->flags & FORM_STORES) && evaluate(form, &known, NO_REG, &value))
        require(memcmp(&value, trial->window + MARGIN, form->width) == 0, form, "stores another value", 0);
}

static bool same_result(const struct trial *a, const struct trial *b, unsigned reg)
{
    bool keeps_low = a->after[reg].low == a->before[reg].low && b->after[reg].low == b->before[reg].low;
    if (LOW_HALF_MAY_STAY && is_vector(reg) && keeps_low)
        return a->after[reg].high == b->after[reg].high;
    return !differ(a->after[reg], b->after[reg]);
}

/* Returns false if the instruction did not run. */
static bool check(const struct form *form)
{
    struct trial first, second;
    for (unsigned reg = 0; reg < REG_COUNT; reg++)
        first.before[reg] = random_value(reg);
    if (form->flags & (FORM_LOADS | FORM_STORES))
        aim_at_memory(form, first.before);
    for (unsigned reg = 0; reg < REG_COUNT; reg++)
        second.before[reg] = has_reg(form->reads, reg) ? first.before[reg] : random_value(reg);
    if (form->flags & FORM_RELEASES)
        run(&first); /* Ends any reservation that an earlier instruction made. */
    if (!run(&first) || !run(&second))
        return false;

    for (unsigned reg = 0; reg < REG_COUNT; reg++) {
        if (!has_reg(form->writes, reg))
            require(!differ(first.before[reg], first.after[reg]), form, "changes register", reg);
        else
            require(same_result(&first, &second, reg), form, "reads more than it says, for register", reg);
    }
    require(memcmp(first.window, second.window, sizeof first.window) == 0, form, "stores more than it reads", 0);
    check_memory(form, &first);
    check_values(form, &first);
    if (form->flags & FORM_ADDS)
        require(first.after[form->dest].low == first.before[form->base].low + form->offset, form, "sum", form->dest);
    return true;
}

static bool can_run(const struct form *form)
{
    bool has_address = !(form->flags & (FORM_LOADS | FORM_STORES)) || form->base != NO_REG;
    return (form->kind == INSN_PLAIN || form->kind == INSN_NOP) && !(form->flags & FORM_PINNED) && has_address &&
           !uses_the_system(load_uint(form->bytes, 4, false));
}

static void catch_faults()
{
    static char stack[1 << 17];
    struct sigaction action = { .sa_sigaction = skip_instruction, .sa_flags = SA_SIGINFO | SA_ONSTACK };
    sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof stack }, nullptr);
    static const int signals[] = { SIGILL, SIGSEGV, SIGBUS, SIGTRAP, SIGFPE };
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaction(signals[i], &action, nullptr);
}

int main(int argc, char **argv)
{
    if (argc != 2 || mprotect(slot, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC))
        return 2;
    catch_faults();
    u8 nops[8];
    memcpy(nops, slot, sizeof nops);
    unsigned ran = 0, step = strtoul(argv[1], nullptr, 10);
    for (unsigned count = 0;; count++) {
        struct form form = { .size = 4, .base = NO_REG, .dest = NO_REG };
        if (!fread(form.bytes, 4, 1, stdin))
            break;
        if (has_second_word(load_uint(form.bytes, 4, false)))
            form.size += 4 * fread(form.bytes + 4, 4, 1, stdin);
        if (count % step)
            continue;
        describe(&form);
        if (!can_run(&form))
            continue;
        memcpy(slot, nops, sizeof nops);
        memcpy(slot, form.bytes, form.size);
        __builtin___clear_cache((char *)slot, (char *)slot + sizeof nops);
        ran += check(&form);
    }
    printf("%u\n", ran);
    return failures != 0;
}

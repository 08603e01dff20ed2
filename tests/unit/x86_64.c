/* The x86-64 forms against Capstone, and on an x86-64 host against the CPU itself, on seeded random encodings. */
#include "x86_64/x86_64.h"

#include "unit.h"
#include "x86_64/encode.h"

#include <capstone/capstone.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

static struct program prog = { .arch = &x86_64 };

/* Leans towards the prefixes, registers and numbers that real code has. */
static void random_bytes(unsigned *seed, u8 bytes[MAX_INSN_SIZE])
{
    static const u8 common[] = { 0, 0, 0, 0, 0, 1, 8, 0x7f, 0x80, 0xff, 0xff };
    for (int i = 0; i < MAX_INSN_SIZE; i++)
        bytes[i] = random_below(seed, 8) ? common[random_below(seed, COUNT_OF(common))] : rand_r(seed);
    u8 *at = bytes;
    if (!random_below(seed, 8)) {
        *at++ = 0xc4;
        *at++ = random_below(seed, 8) << 5 | (1 + random_below(seed, 3));
        *at++ = rand_r(seed) | (random_below(seed, 2) ? 0x78 : 0);
    } else {
        if (!random_below(seed, 4))
            *at++ = (u8[]){ 0x66, 0x66, 0xf2, 0xf3 }[random_below(seed, 4)];
        if (random_below(seed, 2))
            *at++ = 0x40 | random_below(seed, 16);
        if (!random_below(seed, 3))
            *at++ = 0x0f;
        if (at > bytes && at[-1] == 0x0f && !random_below(seed, 8))
            *at++ = random_below(seed, 2) ? 0x38 : 0x3a;
    }
    *at++ = rand_r(seed);
    *at++ = rand_r(seed) | (random_below(seed, 2) ? 0xc0 : 0);
    if ((at[-1] & 7) == 4 && at[-1] < 0xc0)
        *at = rand_r(seed);
}

/* An instruction that we claim to know. */
static u32 random_form(unsigned *seed)
{
    for (;;) {
        u8 bytes[MAX_INSN_SIZE], field = FIELD_NONE;
        random_bytes(seed, bytes);
        size_t size = x86_64.measure(bytes, sizeof bytes, &field);
        u32 id = intern_form(&prog, bytes, size, field);
        if (prog.forms.at[id].kind != INSN_INVALID && !(prog.forms.at[id].flags & FORM_UNKNOWN))
            return id;
    }
}

static void check(bool holds, const struct form *form, const char *what)
{
    ZydisDisassembledInstruction insn;
    if (holds)
        return;
    ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, 0, form->bytes, form->size, &insn);
    ck_abort_msg("%s: %s", insn.text, what);
}

static regset capstone_regs(csh capstone, const cs_regs regs, int count)
{
    static u8 numbers[X86_REG_ENDING]; /* One more than ours. */
    regset set = NO_REGS;
    for (int i = 0; i < count; i++) {
        for (ZydisRegister reg = 1; !numbers[regs[i]] && reg <= ZYDIS_REGISTER_MAX_VALUE; reg++)
            if (strcmp(ZydisRegisterGetString(reg), cs_reg_name(capstone, regs[i])) == 0)
                numbers[regs[i]] = MIN(x86_register(reg), MAX_REGS) + 1;
        set |= reg_bit(numbers[regs[i]] ? numbers[regs[i]] - 1 : NO_REG);
    }
    return set;
}

static bool is_listed(unsigned id, const unsigned *list)
{
    while (*list && *list != id)
        list++;
    return *list;
}

START_TEST(agrees_with_capstone)
{
    /* Capstone says that these read or write what they do not. The CPU has the last word below. */
    static const unsigned reads_less[] = {
        X86_INS_XOR, X86_INS_SUB, X86_INS_SBB, X86_INS_OR, X86_INS_STOSQ, X86_INS_MOVD, 0
    };
    static const unsigned writes_less[] = {
        X86_INS_TEST, X86_INS_CWD, X86_INS_CDQ, X86_INS_CQO, X86_INS_STOSQ, X86_INS_MOVD, 0
    };
    unsigned seed = 1, compared = 0;
    csh capstone;
    expect(cs_open(CS_ARCH_X86, CS_MODE_64, &capstone) == CS_ERR_OK);
    cs_option(capstone, CS_OPT_DETAIL, CS_OPT_ON);
    for (int i = 0; i < 200000; i++) {
        u32 id = random_form(&seed);
        const struct form *form = &prog.forms.at[id];
        cs_insn *insn;
        cs_regs reads, writes;
        u8 read_count, write_count;
        if (form->kind == INSN_NOP || form->kind == INSN_TRAP ||
            !cs_disasm(capstone, form->bytes, form->size, 0, 1, &insn))
            continue;
        check(insn->size == form->size, form, "length");
        cs_regs_access(capstone, insn, reads, &read_count, writes, &write_count);
        regset our_writes = form->writes | (form->kind == INSN_PLAIN ? NO_REGS : reg_bit(X86_RSP));
        regset unread = capstone_regs(capstone, reads, read_count) & ~form->reads;
        regset unwritten = capstone_regs(capstone, writes, write_count) & ~our_writes;
        check(!any_reg(unread) || is_listed(insn->id, reads_less), form, "Capstone reads more");
        check(!any_reg(unwritten) || is_listed(insn->id, writes_less), form, "Capstone writes more");
        check(cs_insn_group(capstone, insn, CS_GRP_CALL) == is_call(form), form, "calls");
        check(cs_insn_group(capstone, insn, CS_GRP_RET) == (form->kind == INSN_RETURN), form, "returns");
        cs_free(insn, 1);
        compared++;
    }
    cs_close(&capstone);
    expect(compared > 150000);
}
END_TEST

/* Neither Capstone nor one run on the CPU shows that an instruction depends on a mode, or changes one. */
START_TEST(modes_are_effects)
{
    static const char *const names[] = { "round", "rndscale", "cvt", "sqrt", "comis", "mxcsr", "emms", "fence" };
    unsigned seed = 4, compared = 0;
    for (int i = 0; i < 100000; i++) {
        u32 id = random_form(&seed);
        const struct form *form = &prog.forms.at[id];
        struct decoded d;
        expect(x86_decode(form->bytes, form->size, &d));
        for (size_t n = 0; n < COUNT_OF(names); n++)
            if (strstr(ZydisMnemonicGetString(d.insn.mnemonic), names[n])) {
                check(form->flags & FORM_EFFECT, form, "has no effect");
                compared++;
            }
    }
    expect(compared > 500);
}
END_TEST

#ifdef __x86_64__

enum { TRACKED = X86_XMM0 + 16, REACH = 1024 };

struct machine {
    u64 general[16], flags;
    u64 vectors[16][2];
    u8 memory[2 * REACH];
};

static const int flag_bits[] = { 0, 2, 4, 6, 7, 11 };
static struct machine cpu;
static sigjmp_buf on_fault;

static void fault(int signal)
{
    siglongjmp(on_fault, signal);
}

static void run_on_cpu(void *code)
{
#define GENERAL "rcx,rdx,rbx,rsp,rbp,rsi,rdi,r8,r9,r10,r11,r12,r13,r14,r15"
#define EACH_GENERAL(insn) ".set at,8\n.irp r," GENERAL "\n.ifnc \\r,rsp\n" insn "\n.endif\n.set at,at+8\n.endr\n"
#define EACH_VECTOR(insn) ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n" insn "\n.endr\n"
    void *state = &cpu;
    __asm__ volatile("sub $128,%%rsp; push %%rbp; push %%rax; push %%rcx\n" //
                     EACH_VECTOR("movups 136+16*\\n(%%rax),%%xmm\\n")       //
                     EACH_GENERAL("mov at(%%rax),%%\\r")                    //
                     "push 128(%%rax); popf; mov (%%rax),%%rax\n"
                     "call *(%%rsp)\n"
                     "xchg %%rax,8(%%rsp); pushf; pop 128(%%rax)\n"   //
                     EACH_VECTOR("movups %%xmm\\n,136+16*\\n(%%rax)") //
                     EACH_GENERAL("mov %%\\r,at(%%rax)")              //
                     "pop %%rcx; pop (%%rax); pop %%rbp; add $128,%%rsp"
                     : "+a"(state), "+c"(code)
                     :
                     : "rdx", "rbx", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "xmm0", "xmm1",
                       "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12",
                       "xmm13", "xmm14", "xmm15", "cc", "memory");
}

/* Returns false if the CPU refuses. */
static bool execute(const struct form *form, const struct machine *before, struct machine *after)
{
    static u8 *code;
    if (!code) {
        code = mmap(nullptr, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        expect(code != MAP_FAILED);
        for (const int *signal = (const int[]){ SIGILL, SIGSEGV, SIGFPE, SIGBUS, 0 }; *signal; signal++)
            sigaction(*signal, &(struct sigaction){ .sa_handler = fault, .sa_flags = SA_NODEFER }, nullptr);
    }
    memcpy(code, form->bytes, form->size);
    code[form->size] = 0xc3;
    cpu = *before;
    if (sigsetjmp(on_fault, false))
        return false;
    run_on_cpu(code);
    *after = cpu;
    return true;
}

static void scramble(unsigned *seed, struct machine *machine, regset regs)
{
    static const u64 edges[] = { 0, 0, 1, 127, 128, 255, INT32_MAX, UINT32_MAX, INT64_MAX, INT64_MIN, UINT64_MAX };
    for_each_reg(reg, regs) {
        u64 value = random_below(seed, 2) ? edges[random_below(seed, COUNT_OF(edges))]
                                          : rand_r(seed) * UINT64_C(0x9e3779b97f4a7c15);
        if (reg < X86_XMM0)
            machine->general[reg] = value;
        else if (reg < TRACKED)
            machine->vectors[reg - X86_XMM0][1] = ~(machine->vectors[reg - X86_XMM0][0] = value) >> 3;
        else if (reg >= X86_CF && reg <= X86_OF)
            machine->flags ^= (u64)random_below(seed, 2) << flag_bits[reg - X86_CF];
    }
}

static regset differences(const struct machine *a, const struct machine *b)
{
    regset regs = NO_REGS;
    for (int i = 0; i < 16; i++) {
        regs |= reg_bit(a->general[i] != b->general[i] ? i : NO_REG);
        regs |= reg_bit(memcmp(a->vectors[i], b->vectors[i], 16) != 0 ? X86_XMM0 + i : NO_REG);
    }
    for (unsigned i = 0; i < COUNT_OF(flag_bits); i++)
        regs |= reg_bit((a->flags ^ b->flags) >> flag_bits[i] & 1 ? X86_CF + i : NO_REG);
    return regs;
}

static regset undefined_flags(const struct form *form)
{
    struct decoded d;
    expect(x86_decode(form->bytes, form->size, &d));
    return differences(&(struct machine){}, &(struct machine){ .flags = d.insn.cpu_flags->undefined });
}

/* Returns false unless the form can run with its accesses inside the machine's memory. */
static bool set_up(unsigned *seed, const struct form *form, struct machine *machine)
{
    struct decoded d;
    expect(x86_decode(form->bytes, form->size, &d));
    regset used = form->reads | form->writes;
    if (form->kind != INSN_PLAIN || form->field || has_reg(used, X86_RSP) || has_reg(used, X86_X87) ||
        (form->flags & FORM_SYSCALL) || d.insn.meta.category == ZYDIS_CATEGORY_STRINGOP ||
        d.insn.mnemonic == ZYDIS_MNEMONIC_CPUID || d.insn.mnemonic == ZYDIS_MNEMONIC_LDMXCSR ||
        d.insn.mnemonic == ZYDIS_MNEMONIC_VLDMXCSR)
        return false;
    scramble(seed, machine, ALL_REGS);
    if (!(form->flags & (FORM_LOADS | FORM_STORES)))
        return true;

    const ZydisDecodedOperand *access = d.operands;
    while (!is_memory(access))
        access++;
    u8 index = x86_register(access->mem.index);
    if (form->base == NO_REG || index == form->base ||
        (index == NO_REG ? form->flags & FORM_INDEXED : index > X86_R15) ||
        d.insn.meta.category == ZYDIS_CATEGORY_BITBYTE)
        return false;
    if (index != NO_REG)
        machine->general[index] = 16;
    machine->general[form->base] = (u64)&cpu.memory[REACH] - form->offset;
    for (int i = REACH; i < REACH + 256; i++)
        machine->memory[i] = rand_r(seed);
    return true;
}

static bool same_memory(const struct machine *a, const struct machine *b)
{
    return memcmp(a->memory, b->memory, sizeof a->memory) == 0;
}

START_TEST(agrees_with_the_cpu)
{
    unsigned seed = 2, compared = 0;
    static struct machine before, after, other;
    for (int i = 0; i < 100000; i++) {
        u32 id = random_form(&seed);
        const struct form *form = &prog.forms.at[id];
        if (!set_up(&seed, form, &before) || !execute(form, &before, &after))
            continue;
        check(!any_reg(differences(&before, &after) & ~form->writes), form, "writes");
        check(same_memory(&before, &after) || (form->flags & FORM_STORES), form, "stores");

        scramble(&seed, &before, ~form->reads);
        if (!(form->flags & FORM_LOADS))
            before.memory[REACH] ^= 0x55;
        check(execute(form, &before, &other), form, "faults");
        check(!any_reg(differences(&after, &other) & form->writes & ~undefined_flags(form)), form, "reads");
        compared++;
    }
    expect(compared > 30000);
}
END_TEST

START_TEST(shorter_forms_do_the_same)
{
    unsigned seed = 3, compared = 0;
    static struct machine before, after, other;
    for (int i = 0; i < 300000; i++) {
        struct insn insn = { .form = random_form(&seed) };
        u64 some = rand_r(&seed) * UINT64_C(0x9e3779b97f4a7c15);
        regset live = { (random_below(&seed, 2) ? some & ~X86_FLAGS : some) | ~(X86_GENERAL | X86_FLAGS), 0 };
        u32 shorter = x86_shorten(&prog, insn.form, (struct leeway){ live[0], .allowed = SHORTEN_LAST });
        const struct form *form = form_of(&prog, &insn);
        if (!shorter || !set_up(&seed, form, &before) || !execute(form, &before, &after))
            continue;
        check(execute(&prog.forms.at[shorter], &before, &other), form, "faults");
        check(!any_reg(differences(&after, &other) & live & ~undefined_flags(form)), form, "registers differ");
        check(same_memory(&after, &other), form, "memory differs");
        compared++;
    }
    expect(compared > 10000);
}
END_TEST

#endif

int main()
{
    TCase *tests = tcase_create("x86-64");
    init_program(&prog);
    tcase_add_test(tests, agrees_with_capstone);
    tcase_add_test(tests, modes_are_effects);
#ifdef __x86_64__
    tcase_add_test(tests, agrees_with_the_cpu);
    tcase_add_test(tests, shorter_forms_do_the_same);
#endif
    return run_tests(tests);
}

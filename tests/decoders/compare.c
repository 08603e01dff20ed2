/* compare TARGET CODE <LISTING: checks the description of each instruction against objdump's listing of the code and
 * against Capstone. Prints how many objdump knows, and how many of those the table does not. */
#include "aarch64/decode.h"
#include "ppc64/decode.h"

#include <capstone/capstone.h>
#include <ctype.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

enum claim { IS_CALL, IS_BRANCH, IS_LOAD, IS_STORE, IS_REDUNDANT, CLAIM_COUNT };

struct bank {
    const char *prefix;
    unsigned first;
};

struct cpu {
    struct bank banks[9];
    const char *patterns[CLAIM_COUNT]; /* Of the text. */
};

static const struct cpu aarch64 = {
    { { "x", 0 },
      { "w", 0 },
      { "v", A64_V0 },
      { "q", A64_V0 },
      { "d", A64_V0 },
      { "s", A64_V0 },
      { "h", A64_V0 },
      { "b", A64_V0 } },
    { [IS_CALL] = "^bl(r[a-z]*)?\\s",
      [IS_BRANCH] = "^(b|bc?\\.[a-z]+|[ct]bn?z|br(a[a-z]*)?|ret[a-z]*)(\\s|$)",
      [IS_LOAD] = "^(ld|cas|swp)",
      [IS_STORE] = "^(st|cas|swp|ld(add|clr|eor|set|[su]max|[su]min))",
      [IS_REDUNDANT] = "^nop" },
};

static const struct cpu ppc64 = {
    { { "r", 0 }, { "f", PPC_F0 }, { "v", PPC_V0 }, { "vs", PPC_F0 }, { "cr", PPC_CR0 } },
    { [IS_CALL] = "^b(c|clr|cctr)?l\\s",
      [IS_BRANCH] = "^b(c|clr|cctr)?\\s",
      [IS_LOAD] = "^p?l([bhwdqf]|v[ex]|x[sv][^k]|xv\\s)",
      [IS_STORE] = "^(p?st|dcbz|hashst)",
      [IS_REDUNDANT] = "^(ori|xori|or|mr|bc[a-z]*|mffs[a-z]*)\\s" },
};

static const struct cpu *cpu;
static regex_t patterns[CLAIM_COUNT];
static unsigned failures;

static regset registers_in(const char *text)
{
    regset named = NO_REGS;
    for (const char *at = text; *at; at++) {
        if (at > text && (isalnum(at[-1]) || at[-1] == '.' || at[-1] == '_'))
            continue;
        for (const struct bank *bank = cpu->banks; bank->prefix; bank++) {
            size_t length = strlen(bank->prefix);
            if (strncmp(at, bank->prefix, length) != 0 || !isdigit(at[length]))
                continue;
            char *end;
            unsigned number = strtoul(at + length, &end, 10);
            if (!isalpha(*end) && *end != '_')
                named |= reg_bit(bank->first + number);
        }
    }
    return named;
}

static bool says(const char *text, enum claim claim)
{
    return regexec(&patterns[claim], text, 0, nullptr, 0) == 0;
}

static void require(bool holds, const struct form *form, const char *text, const char *complaint)
{
    if (!holds && failures++ < 50)
        fprintf(stderr, "%02x %02x %02x %02x  %s: %s\n", form->bytes[0], form->bytes[1], form->bytes[2], form->bytes[3],
                text, complaint);
}

static void check_listing(const struct form *form, const char *text)
{
    bool takes_pc = ends_block(form) && (form->flags & FORM_PINNED);
    require(says(text, IS_CALL) == (is_call(form) || takes_pc), form, text, "call");
    require(says(text, IS_BRANCH) == (ends_block(form) && !takes_pc), form, text, "branch");
    require(!says(text, IS_LOAD) || (form->flags & FORM_LOADS), form, text, "load");
    require(!says(text, IS_STORE) || (form->flags & FORM_STORES), form, text, "store");
    if (!says(text, IS_REDUNDANT) && form->kind != INSN_TRAP)
        require(!any_reg(registers_in(text) & ~(form->reads | form->writes)), form, text, "misses a register");
}

/* Capstone prints r0 where it stands for zero, and its names for condition bits cannot be trusted. */
static void check_capstone(csh capstone, const struct form *form)
{
    cs_insn *insn;
    if (!cs_disasm(capstone, form->bytes, form->size, 0, 1, &insn))
        return;
    regset doubtful = cpu == &ppc64 ? (regset){ 1, ~(u64)0 << (PPC_CR0 - 64) } : NO_REGS;
    regset used = form->reads | form->writes;
    if (insn->size == form->size && any_reg(used))
        require(!any_reg(registers_in(insn->op_str) & ~used & ~doubtful), form, insn->op_str, "Capstone disagrees");
    cs_free(insn, 1);
}

static struct form read_form(FILE *code, long offset, bool big_endian)
{
    struct form form = { .size = 4, .base = NO_REG, .dest = NO_REG };
    fseek(code, offset, SEEK_SET);
    size_t available = fread(form.bytes, 1, 8, code);
    if (cpu == &aarch64) {
        aarch64_describe(&form);
        return form;
    }
    if (is_prefix(load_uint(form.bytes, 4, big_endian)))
        form.size = available;
    ppc64_describe(&form, big_endian);
    return form;
}

int main(int argc, char **argv)
{
    FILE *code = argc == 3 ? fopen(argv[2], "rb") : nullptr;
    if (!code)
        return 2;
    cpu = strcmp(argv[1], "aarch64") == 0 ? &aarch64 : &ppc64;
    bool big_endian = strcmp(argv[1], "ppc64") == 0;
    for (int i = 0; i < CLAIM_COUNT; i++)
        regcomp(&patterns[i], cpu->patterns[i], REG_EXTENDED | REG_NOSUB);
    csh capstone;
    if (cpu == &aarch64 ? cs_open(CS_ARCH_ARM64, 0, &capstone)
                        : cs_open(CS_ARCH_PPC, CS_MODE_64 | (big_endian ? CS_MODE_BIG_ENDIAN : 0), &capstone))
        return 2;

    unsigned listed = 0, unknown = 0;
    for (char line[256], *text; fgets(line, sizeof line, stdin);) {
        long offset = strtol(line, &text, 16);
        if (strncmp(text, ":\t", 2) != 0)
            continue;
        text += 2;
        text[strcspn(text, "\n")] = '\0';
        struct form form = read_form(code, offset, big_endian);
        bool is_unknown = form.flags & FORM_UNKNOWN;
        require(!is_unknown || (same_regs(form.reads, ALL_REGS) && (form.flags & FORM_PINNED)), &form, text, "unsafe");
        if (text[0] == '.')
            continue;
        listed++;
        unknown += is_unknown;
        if (!is_unknown) {
            check_listing(&form, text);
            check_capstone(capstone, &form);
        }
    }
    printf("%u %u\n", listed, unknown);
    return failures != 0;
}

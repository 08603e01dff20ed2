/* Runs integer instructions on known values. A condition field's value is its four bits, with summary overflow clear:
 * that one is never known. */
#include "ppc64/values.h"
#include "ppc64/words.h"

enum { LESS = 8, GREATER = 4, EQUAL = 2 };

struct machine {
    const struct known *known;
    u32 word;
    bool is_sure; /* Until it reads something that is not known. */
};

static u64 read_register(struct machine *cpu, unsigned reg)
{
    cpu->is_sure &= has_reg(cpu->known->regs, reg);
    return cpu->is_sure ? cpu->known->values[reg] : 0;
}

static u64 not_known(struct machine *cpu)
{
    cpu->is_sure = false;
    return 0;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define S read_register(cpu, rt_of(cpu->word))
#define A read_register(cpu, ra_of(cpu->word))
#define A0 (ra_of(cpu->word) ? A : 0)
#define X read_register(cpu, rb_of(cpu->word))
/* NOLINTEND(bugprone-macro-parentheses) */

static bool condition_bit(struct machine *cpu, unsigned number)
{
    cpu->is_sure &= number % 4 != 3;
    return read_register(cpu, PPC_CR0 + number / 4) >> (3 - number % 4) & 1;
}

static u64 compare(const struct machine *cpu, u64 a, u64 b, bool is_signed)
{
    if (!bits(cpu->word, 21, 21)) {
        a = is_signed ? (u64)sign_extend(a, 32) : (u32)a;
        b = is_signed ? (u64)sign_extend(b, 32) : (u32)b;
    }
    return a == b ? EQUAL : (is_signed ? (i64)a < (i64)b : a < b) ? LESS : GREATER;
}

/* The architecture counts bits from the top, and a mask may wrap around. */
static u64 mask(unsigned first, unsigned last)
{
    u64 from_first = UINT64_MAX >> first, to_last = UINT64_MAX << (63 - last);
    return first <= last ? from_first & to_last : from_first | to_last;
}

static u64 rotate(u64 value, unsigned amount)
{
    return value << amount | value >> (-amount & 63);
}

static u64 rotate_doubleword(struct machine *cpu)
{
    u32 word = cpu->word;
    unsigned amount = rb_of(word) | bits(word, 1, 1) << 5, edge = bits(word, 10, 6) | bits(word, 5, 5) << 5;
    const u64 masks[] = { mask(edge, 63), mask(0, edge), mask(edge, 63 - amount) }; /* rldicl, rldicr, rldic */
    return bits(word, 4, 2) < COUNT_OF(masks) ? rotate(S, amount) & masks[bits(word, 4, 2)] : not_known(cpu);
}

static u64 compute_extended(struct machine *cpu)
{
    /* clang-format off */
    switch (bits(cpu->word, 10, 1)) {
    case 0:   return compare(cpu, A, X, true);
    case 32:  return compare(cpu, A, X, false);
    case 28:  return S & X;
    case 60:  return S & ~X;
    case 124: return ~(S | X);
    case 316: return S ^ X;
    case 444: return S | X;
    case 266: return A + X;
    case 40:  return X - A;
    case 104: return -A;
    case 233: return A * X;
    case 954: return sign_extend(S, 8);
    case 922: return sign_extend(S, 16);
    case 986: return sign_extend(S, 32);
    case 824: return sign_extend(S, 32) >> rb_of(cpu->word);
    case 826: return (i64)S >> rb_of(cpu->word);
    case 827: return (i64)S >> (rb_of(cpu->word) + 32);
    default:  break;
    }
    /* clang-format on */
    bool is_select = bits(cpu->word, 5, 1) == 15;
    return !is_select ? not_known(cpu) : condition_bit(cpu, bits(cpu->word, 10, 6)) ? A0 : X;
}

static u64 compute(struct machine *cpu)
{
    u32 word = cpu->word;
    u64 number = sign_extend(word, 16), pattern = (u16)word;

    /* clang-format off */
    switch (opcode_of(word)) {
    case 7:  return A * number;
    case 8:  return number - A;
    case 10: return compare(cpu, A, pattern, false);
    case 11: return compare(cpu, A, number, true);
    case 12:
    case 13: return A + number;
    case 14: return A0 + number;
    case 15: return A0 + (number << 16);
    case 21: return rotate((u32)S * 0x100000001U, rb_of(word)) & mask(32 + bits(word, 10, 6), 32 + bits(word, 5, 1));
    case 24: return S | pattern;
    case 25: return S | pattern << 16;
    case 26: return S ^ pattern;
    case 27: return S ^ pattern << 16;
    case 28: return S & pattern;
    case 29: return S & pattern << 16;
    case 30: return rotate_doubleword(cpu);
    case 31: return compute_extended(cpu);
    default: return not_known(cpu);
    }
    /* clang-format on */
}

/* Loads and stores of a general register, in the memory's own byte order. */
static bool is_plain_access(const struct form *form, u32 word)
{
    bool is_reversed = opcode_of(word) == 31 && bits(word, 10, 10);
    bool is_general = ppc64_general_fields(0, word).read & 1 || form->dest != NO_REG;
    return is_general && !is_reversed && form->width <= 8 && !(form->flags & FORM_EFFECT);
}

static u64 load(struct machine *cpu, const struct form *form)
{
    u32 word = cpu->word;
    bool is_signed =
        opcode_of(word) / 2 == 21 || (opcode_of(word) == OP_LD && form->width == 4) || (word & 0xfc0007bb) == LWAX;
    cpu->is_sure = cpu->known->has_loaded;
    return is_signed ? (u64)sign_extend(cpu->known->loaded, 8 * form->width) : cpu->known->loaded;
}

static u64 result_in(struct machine *cpu, const struct form *form, unsigned reg)
{
    if (form->flags & FORM_STORES)
        return reg == NO_REG && is_plain_access(form, cpu->word) ? S : not_known(cpu);
    if (form->flags & FORM_LOADS)
        return reg == form->dest && is_plain_access(form, cpu->word) ? load(cpu, form) : not_known(cpu);
    if (form->field || (form->flags & ~FORM_ADDS) || reg == NO_REG)
        return not_known(cpu);
    if (form->flags & FORM_ADDS)
        return read_register(cpu, form->base) + form->offset;
    if (reg == form->dest || (form->dest == NO_REG && reg != PPC_CARRY))
        return compute(cpu);
    i64 recorded = reg == PPC_CR0 ? (i64)compute(cpu) : (i64)not_known(cpu);
    return recorded < 0 ? LESS : recorded ? GREATER : EQUAL;
}

bool ppc64_evaluate(const struct form *form, const struct known *known, unsigned reg, u64 *result)
{
    struct machine cpu = { known, word_in(form->bytes), .is_sure = form->size == 4 && form->kind == INSN_PLAIN };
    *result = cpu.is_sure ? result_in(&cpu, form, reg) : 0;
    return cpu.is_sure;
}

enum verdict ppc64_decide(const struct form *form, const struct known *known)
{
    u32 word = word_in(form->bytes);
    struct machine cpu = { known, word, .is_sure = !has_reg(form->writes, PPC_CTR) };
    bool is_taken = condition_bit(&cpu, ra_of(word)) == bits(word, 24, 24);
    return !cpu.is_sure ? VERDICT_UNKNOWN : is_taken ? VERDICT_TAKEN : VERDICT_NOT_TAKEN;
}

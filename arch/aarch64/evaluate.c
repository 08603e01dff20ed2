/* Runs integer instructions on known values. The flags' value is the four bits NZCV. */
#include "aarch64/decode.h"
#include "aarch64/values.h"

enum { FLAG_V = 1, FLAG_C = 2, FLAG_Z = 4, FLAG_N = 8 };

struct machine {
    const struct known *known;
    u32 word;
    int width;    /* 32 or 64. */
    bool is_sure; /* Until it reads something that is not known. */
    u64 flags;    /* What the instruction would set them to. */
};

static u64 ones(unsigned count)
{
    return count < 64 ? ((u64)1 << count) - 1 : UINT64_MAX;
}

static u64 rotate_right(u64 value, unsigned amount, unsigned width)
{
    return amount ? (value >> amount | value << (width - amount)) & ones(width) : value;
}

u64 aarch64_bit_pattern(u32 encoding)
{
    u32 size_bits = bits(encoding, 12, 12) << 6 | bits(~encoding, 5, 0);
    if (size_bits < 2)
        return 0;
    unsigned size = 1U << (31 - __builtin_clz(size_bits)), count = bits(encoding, 5, 0) % size + 1;
    if (count == size)
        return 0;
    return rotate_right(ones(count), bits(encoding, 11, 6) % size, size) * (UINT64_MAX / ones(size));
}

static u64 read_register(struct machine *cpu, unsigned reg)
{
    cpu->is_sure &= has_reg(cpu->known->regs, reg);
    return cpu->is_sure ? cpu->known->values[reg] & ones(cpu->width) : 0;
}

/* The field that starts at bit `low`, where 31 is sp. */
static u64 base_operand(struct machine *cpu, int low)
{
    return read_register(cpu, bits(cpu->word, low + 4, low));
}

/* The same, where 31 is zero. */
static u64 operand(struct machine *cpu, int low)
{
    return bits(cpu->word, low + 4, low) == 31 ? 0 : base_operand(cpu, low);
}

static bool bit(const struct machine *cpu, int number)
{
    return cpu->word >> number & 1;
}

static bool holds(struct machine *cpu, unsigned condition)
{
    u64 flags = read_register(cpu, A64_FLAGS);
    bool n = flags & FLAG_N, z = flags & FLAG_Z, c = flags & FLAG_C, v = flags & FLAG_V;
    const bool even_conditions[] = { z, c, n, v, c && !z, n == v, n == v && !z, true };
    return even_conditions[condition / 2] != (condition % 2 && condition != 15);
}

static u64 set_flags(struct machine *cpu, u64 result)
{
    result &= ones(cpu->width);
    cpu->flags = (result >> (cpu->width - 1) ? FLAG_N : 0) | (result ? 0 : FLAG_Z);
    return result;
}

static u64 add_or_subtract(struct machine *cpu, u64 a, u64 b)
{
    bool subtracts = bit(cpu, 30);
    b = (subtracts ? ~b : b) & ones(cpu->width);
    u64 sum = set_flags(cpu, a + b + subtracts);
    cpu->flags |= sum < a || (subtracts && sum == a) ? FLAG_C : 0;
    cpu->flags |= ((a ^ sum) & (b ^ sum)) >> (cpu->width - 1) ? FLAG_V : 0;
    return sum;
}

static u64 logic(struct machine *cpu, u64 a, u64 b)
{
    const u64 results[] = { a & b, a | b, a ^ b, a & b };
    return set_flags(cpu, results[bits(cpu->word, 30, 29)]);
}

static u64 shift(const struct machine *cpu, u64 value, unsigned type, unsigned amount)
{
    const u64 results[] = { value << amount, value >> amount, sign_extend(value, cpu->width) >> amount,
                            rotate_right(value, amount, cpu->width) };
    return results[type];
}

static u64 shifted_operand(struct machine *cpu)
{
    return shift(cpu, operand(cpu, 16), bits(cpu->word, 23, 22), bits(cpu->word, 15, 10));
}

static u64 extended_operand(struct machine *cpu)
{
    int width = 8 << bits(cpu->word, 14, 13);
    u64 value = operand(cpu, 16) & ones(width);
    return (bit(cpu, 15) ? (u64)sign_extend(value, width) : value) << bits(cpu->word, 12, 10);
}

static u64 move_wide(struct machine *cpu)
{
    unsigned position = 16 * bits(cpu->word, 22, 21);
    u64 slice = (u64)bits(cpu->word, 20, 5) << position;
    if (!bit(cpu, 30))
        return ~slice;
    return bit(cpu, 29) ? (operand(cpu, 0) & ~(ones(16) << position)) | slice : slice;
}

static u64 move_bitfield(struct machine *cpu)
{
    int first = (int)bits(cpu->word, 21, 16), last = (int)bits(cpu->word, 15, 10);
    int count = last >= first ? last - first + 1 : last + 1, position = last >= first ? 0 : cpu->width - first;
    u64 field = operand(cpu, 5) >> (last >= first ? first : 0) & ones(count);
    if (bit(cpu, 29))
        return (operand(cpu, 0) & ~(ones(count) << position)) | field << position;
    return (bit(cpu, 30) ? field : (u64)sign_extend(field, count)) << position;
}

static u64 choose(struct machine *cpu)
{
    if (holds(cpu, bits(cpu->word, 15, 12)))
        return operand(cpu, 5);
    return (bit(cpu, 30) ? ~operand(cpu, 16) : operand(cpu, 16)) + bit(cpu, 10);
}

static u64 compare_if(struct machine *cpu)
{
    if (holds(cpu, bits(cpu->word, 15, 12)))
        return add_or_subtract(cpu, operand(cpu, 5), bit(cpu, 11) ? bits(cpu->word, 20, 16) : operand(cpu, 16));
    return cpu->flags = bits(cpu->word, 3, 0);
}

static u64 load(struct machine *cpu, const struct form *form)
{
    cpu->is_sure = cpu->known->has_loaded;
    bool is_literal = !bit(cpu, 29), is_signed = is_literal ? bit(cpu, 31) : bit(cpu, 23);
    cpu->width = !is_literal && is_signed && bit(cpu, 22) ? 32 : 64;
    return is_signed ? (u64)sign_extend(cpu->known->loaded, 8 * form->width) : cpu->known->loaded;
}

/* The decoder's tables have already ruled out the unallocated encodings in each group. */
static u64 compute(struct machine *cpu)
{
    u32 word = cpu->word;
    if ((word & 0x1f800000) == 0x12800000)
        return move_wide(cpu);
    if ((word & 0x1f800000) == 0x11000000)
        return add_or_subtract(cpu, base_operand(cpu, 5), (u64)bits(word, 21, 10) << 12 * bit(cpu, 22));
    if ((word & 0x1f000000) == 0x0a000000)
        return logic(cpu, operand(cpu, 5), bit(cpu, 21) ? ~shifted_operand(cpu) : shifted_operand(cpu));
    if ((word & 0x1f200000) == 0x0b000000)
        return add_or_subtract(cpu, operand(cpu, 5), shifted_operand(cpu));
    if ((word & 0x1fe00000) == 0x0b200000)
        return add_or_subtract(cpu, base_operand(cpu, 5), extended_operand(cpu));
    if ((word & 0x1f800000) == 0x12000000 && aarch64_bit_pattern(bits(word, 22, 10)))
        return logic(cpu, operand(cpu, 5), aarch64_bit_pattern(bits(word, 22, 10)));
    if ((word & 0x1f800000) == 0x13000000)
        return move_bitfield(cpu);
    if ((word & 0x3fe00800) == 0x1a800000)
        return choose(cpu);
    if ((word & 0x3fe00410) == 0x3a400000)
        return compare_if(cpu);
    if ((word & 0x7fe0f000) == 0x1ac02000) /* lslv, lsrv, asrv, rorv */
        return shift(cpu, operand(cpu, 5), bits(word, 11, 10), operand(cpu, 16) % cpu->width);
    if ((word & 0x7fe00000) == 0x1b000000) /* madd, msub */
        return operand(cpu, 10) + operand(cpu, 5) * operand(cpu, 16) * (bit(cpu, 15) ? UINT64_MAX : 1);
    cpu->is_sure = false;
    return 0;
}

static struct machine start(const struct form *form, const struct known *known)
{
    u32 word = load_uint(form->bytes, 4, false);
    return (struct machine){ .known = known, .word = word, .width = word >> 31 ? 64 : 32, .is_sure = true };
}

bool aarch64_evaluate(const struct form *form, const struct known *known, unsigned reg, u64 *result)
{
    struct machine cpu = start(form, known);
    if (reg == NO_REG) {
        cpu.width = 64;
        *result = operand(&cpu, 0);
        return cpu.is_sure && (form->flags & ~FORM_INDEXED) == FORM_STORES && bits(cpu.word, 29, 26) == 0xe;
    }
    bool loads = (form->flags & ~FORM_INDEXED) == FORM_LOADS;
    if ((reg != form->dest && reg != A64_FLAGS) || (!loads && (form->field || form->flags & ~FORM_ADDS)))
        return false;
    u64 value = loads ? load(&cpu, form) : compute(&cpu);
    *result = reg == A64_FLAGS ? cpu.flags : value & ones(cpu.width);
    return cpu.is_sure;
}

enum verdict aarch64_decide(const struct form *form, const struct known *known)
{
    struct machine cpu = start(form, known);
    bool is_taken;
    if (bit(&cpu, 30))
        is_taken = holds(&cpu, bits(cpu.word, 3, 0));
    else if (bit(&cpu, 25)) /* tbz, tbnz */
        is_taken = (operand(&cpu, 0) >> (32 * bit(&cpu, 31) + bits(cpu.word, 23, 19)) & 1) == bit(&cpu, 24);
    else
        is_taken = (operand(&cpu, 0) != 0) == bit(&cpu, 24);
    return !cpu.is_sure ? VERDICT_UNKNOWN : is_taken ? VERDICT_TAKEN : VERDICT_NOT_TAKEN;
}

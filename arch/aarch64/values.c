/* Builds instructions that make values, and changes the registers of others. */
#include "aarch64/values.h"

#include "aarch64/aarch64.h"

static u32 move(struct program *prog, unsigned to, unsigned from)
{
    if (to > A64_LR || from > A64_SP)
        return 0;
    if (from == A64_SP)
        return a64_form(prog, 0x910003e0 | to, FIELD_NONE);          /* add xd, sp, #0 */
    return a64_form(prog, 0xaa0003e0 | from << 16 | to, FIELD_NONE); /* orr xd, xzr, xm */
}

/* The fields hw and imm16 of a wide move, or -1 if the value has more than one slice. */
static i64 one_slice(u64 value)
{
    for (unsigned i = 0; i < 4; i++)
        if (!(value & ~((u64)0xffff << 16 * i)))
            return (i64)(i << 21 | value >> 16 * i << 5);
    return -1;
}

/* The fields N, immr and imms of a logical instruction, or -1. */
static i64 pattern_for(u64 value)
{
    unsigned size = 64;
    while (size > 2 && value == (value >> size / 2 | value << (64 - size / 2)))
        size /= 2;
    unsigned count = __builtin_popcountll(value) * size / 64;
    for (unsigned turn = 0; count && turn < size; turn++) {
        u32 encoding = (size == 64) << 12 | turn << 6 | bits(-2 * size | (count - 1), 5, 0);
        if (aarch64_bit_pattern(encoding) == value)
            return (i64)encoding << 10;
    }
    return -1;
}

static u32 constant(struct program *prog, unsigned to, u64 value)
{
    bool is_word = fits_unsigned(value, 32);
    const struct {
        u32 opcode;
        i64 fields;
    } ways[] = {
        { is_word ? 0x52800000 : 0xd2800000, one_slice(value) },         /* movz */
        { 0x12800000, is_word ? one_slice(value ^ UINT32_MAX) : -1 },    /* movn wd */
        { 0x92800000, one_slice(~value) },                               /* movn xd */
        { 0x320003e0, is_word ? pattern_for(value << 32 | value) : -1 }, /* orr wd, wzr */
        { 0xb20003e0, pattern_for(value) },                              /* orr xd, xzr */
    };
    for (size_t i = 0; i < COUNT_OF(ways) && to <= A64_LR; i++)
        if (ways[i].fields >= 0)
            return a64_form(prog, ways[i].opcode | (u32)ways[i].fields | to, FIELD_NONE);
    return 0;
}

static bool address(struct emitter *out, unsigned to, target what)
{
    emit(out, a64_form(out->prog, 0x90000000 | to, A64_PAGE), what);           /* adrp xd */
    emit(out, a64_form(out->prog, 0x91000000 | to << 5 | to, A64_LO12), what); /* add xd, xd */
    return true;
}

static u32 invert(struct program *prog, u32 jump)
{
    const struct form *form = &prog->forms.at[jump];
    u32 word = a64_word(form->bytes);
    if (!(form->flags & FORM_CONDITIONAL))
        return 0;
    return a64_form(prog, word ^ (bits(word, 30, 30) ? 1 : 1 << 24), form->field);
}

static struct operands operands(const struct form *form)
{
    u8 positions[MAX_OPERANDS];
    return aarch64_operands(form, positions);
}

static u32 with_operands(struct program *prog, u32 id, const u8 *regs)
{
    const struct form *form = &prog->forms.at[id];
    u8 positions[MAX_OPERANDS];
    struct operands old = aarch64_operands(form, positions);
    u32 word = a64_word(form->bytes);
    for (u32 i = 0; i < old.count; i++)
        word = (word & ~(31U << positions[i])) | regs[i] % 32U << positions[i];
    return a64_form(prog, word, form->field);
}

static unsigned moved_registers(const struct form *form, u8 regs[MAX_MOVED])
{
    u32 word = a64_word(form->bytes);
    bool is_pair = (word & 0x38000000) == 0x28000000, is_single = (word & 0x38000000) == 0x38000000;
    unsigned count = is_pair ? 2 : 1, first = bits(word, 26, 26) ? A64_V0 : 0;
    unsigned flags = form->flags & ~FORM_INDEXED;
    if ((flags != FORM_LOADS && flags != FORM_STORES) || !(is_pair || is_single) || form->width != 8 * count)
        return 0;
    if (is_pair && !first && !bits(word, 31, 31)) /* ldpsw */
        return 0;
    regs[0] = first + bits(word, 4, 0);
    regs[1] = first + bits(word, 14, 10);
    return regs[0] == 31 || (is_pair && regs[1] == 31) ? 0 : count;
}

static bool uses_target(const struct form *form, u8 *high)
{
    u32 word = a64_word(form->bytes);
    bool is_whole_or_page = (word & 0x1f000000) == 0x10000000 || (word & 0x3b000000) == 0x18000000; /* adr, literal */
    bool is_low = (word & 0xffc00000) == 0x91000000 || (word & 0x3b000000) == 0x39000000; /* add, load or store */
    *high = is_low ? bits(word, 9, 5) : NO_REG;
    return is_whole_or_page || (is_low && form->field != A64_GOT_OFFSET);
}

const struct semantics aarch64_semantics = {
    .general = { 0x3ffbffff }, /* x0 to x29, but for the platform's x18. */
    .conditions = { 0, 1 << (A64_FLAGS - 64) },
    .arguments = (const u8[]){ 0, 1, 2, 3, 4, 5, 6, 7, NO_REG },
    .frame_pointer = A64_FP,
    .move = move,
    .constant = constant,
    .address = address,
    .invert = invert,
    .operands = operands,
    .with_operands = with_operands,
    .moved_registers = moved_registers,
    .uses_target = uses_target,
    .evaluate = aarch64_evaluate,
    .decide = aarch64_decide,
};

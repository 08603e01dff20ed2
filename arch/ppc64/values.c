/* Builds instructions that make values, and changes the registers of others. */
#include "ppc64/values.h"

#include "ppc64/words.h"

static u32 move(struct program *prog, unsigned to, unsigned from)
{
    if (to >= PPC_F0 || to == from)
        return 0;
    if (from == PPC_LR || from == PPC_CTR)
        return ppc64_form(prog, x_form(from == PPC_LR ? MFLR : MFCTR, to, 0, 0), FIELD_NONE);
    return from < PPC_F0 ? ppc64_form(prog, x_form(OR, from, to, from), FIELD_NONE) : 0;
}

static u32 constant(struct program *prog, unsigned to, u64 value)
{
    if (to < PPC_F0 && fits_signed((i64)value, 16))
        return ppc64_form(prog, d_form(OP_ADDI, to, 0, (i64)value), FIELD_NONE);
    if (to < PPC_F0 && fits_signed((i64)value, 32) && !(u16)value)
        return ppc64_form(prog, d_form(OP_ADDIS, to, 0, (i64)value >> 16), FIELD_NONE);
    return 0;
}

/* Where the word that has the registers starts. */
static unsigned suffix_offset(const struct form *form)
{
    return is_prefix(word_in(form->bytes)) && form->size == 8 ? 4 : 0;
}

static struct general_fields general_fields(const struct form *form)
{
    unsigned offset = suffix_offset(form);
    if (form->size != offset + 4 || !any_reg(form->reads | form->writes))
        return (struct general_fields){ .others = form->reads | form->writes };
    return ppc64_general_fields(offset ? word_in(form->bytes) : 0, word_in(form->bytes + offset));
}

static unsigned position_of(unsigned field)
{
    return 21 - 5 * field;
}

static struct operands operands(const struct form *form)
{
    struct general_fields fields = general_fields(form);
    struct operands list = { .fixed = fields.others };
    u32 word = word_in(form->bytes + suffix_offset(form));
    for (unsigned field = 0; field < MAX_OPERANDS; field++)
        if ((fields.read | fields.written) >> field & 1)
            list.at[list.count++] = (struct reg_operand){ word >> position_of(field) & 31, fields.read >> field & 1,
                                                          fields.written >> field & 1 };
    return list;
}

static u32 with_operands(struct program *prog, u32 id, const u8 *regs)
{
    struct form form = prog->forms.at[id];
    struct general_fields fields = general_fields(&form);
    u8 *bytes = form.bytes + suffix_offset(&form);
    for (unsigned field = 0; field < MAX_OPERANDS; field++) {
        if (!((fields.read | fields.written) >> field & 1))
            continue;
        u32 reg = *regs++;
        if (reg >= PPC_F0 || (!reg && (fields.never_zero >> field & 1)))
            return 0;
        put_word(bytes, (word_in(bytes) & ~(31U << position_of(field))) | reg << position_of(field));
    }
    return intern_form(prog, form.bytes, form.size, form.field);
}

static unsigned moved_registers(const struct form *form, u8 regs[MAX_MOVED])
{
    enum { OP_LFD = 50, OP_STFD = 54 };
    u32 word = word_in(form->bytes);
    bool is_general = (opcode_of(word) == OP_LD || opcode_of(word) == OP_STD) && form->width == 8;
    if (!is_general && opcode_of(word) != OP_LFD && opcode_of(word) != OP_STFD)
        return 0;
    regs[0] = rt_of(word) + (is_general ? 0 : PPC_F0);
    return 1;
}

static bool uses_target(const struct form *form, u8 *high)
{
    u32 word = word_in(form->bytes + suffix_offset(form));
    *high = form->field == FIELD_TOC_LOW ? ra_of(word) : NO_REG;
    if (form->field == FIELD_TOC_HIGH)
        return true;
    bool is_access =
        (form->flags & (FORM_LOADS | FORM_STORES)) && !has_reg(form->writes & ~reg_bit(form->dest), form->base);
    return (form->field == FIELD_TOC_LOW || form->field == FIELD_TOC || form->field == FIELD_PC34) &&
           (is_access || opcode_of(word) == OP_ADDI);
}

/* There is no `address`: r2 is not the TOC pointer everywhere, and only POWER10 can do without. */
const struct semantics ppc64_semantics = {
    .general = { 0xffffdff9 }, /* All but r1, r2 and the thread pointer. */
    .conditions = { 0, (u64)0xff << (PPC_CR0 - 64) | (u64)1 << (PPC_CTR - 64) | (u64)1 << (PPC_CARRY - 64) },
    .arguments = (const u8[]){ 3, 4, 5, 6, 7, 8, 9, 10, NO_REG },
    .frame_pointer = 31,
    .move = move,
    .constant = constant,
    .invert = ppc64_invert,
    .operands = operands,
    .with_operands = with_operands,
    .moved_registers = moved_registers,
    .uses_target = uses_target,
    .evaluate = ppc64_evaluate,
    .decide = ppc64_decide,
};

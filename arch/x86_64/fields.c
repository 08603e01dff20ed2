/* Where instructions keep addresses. */
#include "x86_64/decode.h"

const struct field x86_fields[X86_FIELD_END] = {
    [X86_NEXT8] = { FROM_NEXT_PC, PART_WHOLE, .reach = 7 },
    [X86_NEXT32... X86_NEXT32_4] = { FROM_NEXT_PC, PART_WHOLE, .reach = 31 },
    [X86_DISP32... X86_IMM32_SIGNED] = { FROM_ZERO, PART_WHOLE, .reach = 31 },
    [X86_IMM64] = { FROM_ZERO, PART_WHOLE, .reach = 63 },
    [X86_IMM64_FROM_GOT] = { FROM_ANCHOR, PART_WHOLE, .reach = 63 },
    [X86_IMM64_FROM_PC] = { FROM_PC, PART_WHOLE, .reach = 63 },
};

static const u8 bytes_after[X86_FIELD_END] = {
    [X86_NEXT32_1] = 1, [X86_NEXT32_2] = 2, [X86_NEXT32_4] = 4,
    [X86_DISP32_1] = 1, [X86_DISP32_2] = 2, [X86_DISP32_4] = 4,
};

static int field_width(unsigned field)
{
    return x86_fields[field].reach + 1;
}

size_t x86_field_offset(unsigned field, size_t insn_size)
{
    return insn_size - bytes_after[field] - field_width(field) / 8;
}

i64 x86_read_field(unsigned field, const struct spot *spot)
{
    u64 value = load_uint(spot->bytes + x86_field_offset(field, spot->size), field_width(field) / 8, false);
    return field == X86_IMM32 ? (i64)value : sign_extend(value, field_width(field));
}

bool x86_write_field(unsigned field, const struct spot *spot, i64 value)
{
    if (field == X86_IMM32 ? !fits_unsigned(value, 32) : !fits_signed(value, field_width(field)))
        return false;
    store_uint(spot->bytes + x86_field_offset(field, spot->size), field_width(field) / 8, false, value);
    return true;
}

u8 x86_displacement_field(const ZydisDecodedInstruction *insn, unsigned family)
{
    unsigned after = insn->length - insn->raw.disp.offset - 4;
    return family + MIN(after, 3);
}

u8 x86_relative_field(const ZydisDecodedInstruction *insn)
{
    if (insn->raw.imm[0].is_relative)
        return insn->raw.imm[0].size == 8 ? X86_NEXT8 : insn->raw.imm[0].size == 32 ? X86_NEXT32 : FIELD_NONE;
    bool is_from_rip = insn->raw.disp.size == 32 && insn->raw.modrm.mod == 0 && insn->raw.modrm.rm == 5;
    return is_from_rip ? x86_displacement_field(insn, X86_NEXT32) : FIELD_NONE;
}

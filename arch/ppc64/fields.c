/* Reads and writes the addresses in instructions. */
#include "ppc64/words.h"

const struct field ppc64_fields[FIELD_COUNT] = {
    [FIELD_BRANCH] = { FROM_PC, PART_WHOLE, 25 },
    [FIELD_SHORT_BRANCH] = { FROM_PC, PART_WHOLE, 15 },
    [FIELD_PC34] = { FROM_PC, PART_WHOLE, 33 },
    [FIELD_ENTRY] = { FROM_PC, PART_WHOLE, 30 },
    [FIELD_FIXED_ENTRY] = { FROM_ZERO, PART_WHOLE, 30 },
    [FIELD_TOC] = { FROM_ANCHOR, PART_WHOLE, 15 },
    [FIELD_TOC_HIGH] = { FROM_ANCHOR, PART_HIGH, 30 },
    [FIELD_TOC_LOW] = { FROM_ZERO, PART_LOW, 63 },
    [FIELD_PC] = { FROM_PC, PART_WHOLE, 15 },
    [FIELD_PC_HIGH] = { FROM_PC, PART_HIGH, 30 },
    [FIELD_PC_LOW] = { FROM_PC, PART_LOW, 63 },
    [FIELD_PC4_LOW] = { FROM_PC, PART_LOW, 63 },
    [FIELD_PC8] = { FROM_PC, PART_WHOLE, 15 },
    [FIELD_PC8_HIGH] = { FROM_PC, PART_HIGH, 30 },
    [FIELD_PC12_LOW] = { FROM_PC, PART_LOW, 63 },
    [FIELD_FIXED] = { FROM_ZERO, PART_WHOLE, 15 },
    [FIELD_FIXED_HIGH] = { FROM_ZERO, PART_HIGH, 63, true },
    [FIELD_FIXED_LOW] = { FROM_ZERO, PART_LOW, 63, true },
    [FIELD_FIXED_HIGHER] = { FROM_ZERO, PART_HIGHER, 63, true },
    [FIELD_FIXED_HIGHEST] = { FROM_ZERO, PART_HIGHEST, 63, true },
    [FIELD_SLICE_HIGH] = { FROM_ZERO, PART_HIGH, 63, true },
    [FIELD_SLICE_HIGHER] = { FROM_ZERO, PART_HIGHER, 63, true },
    [FIELD_SLICE_HIGHEST] = { FROM_ZERO, PART_HIGHEST, 63, true },
};

/* What must be added to an address, less the origin that ppc64_fields gives, to get the number that is split. */
static i64 bias_of(unsigned field, const struct spot *spot)
{
    switch (field) {
    case FIELD_TOC_LOW:
        return -(i64)spot->anchor;
    case FIELD_PC4_LOW:
        return 4;
    case FIELD_PC8:
    case FIELD_PC8_HIGH:
        return 8;
    case FIELD_PC12_LOW:
        return 12;
    default:
        return 0;
    }
}

static unsigned shift_of(unsigned field)
{
    return ppc64_fields[field].part <= PART_LOW ? 0 : 16 * (ppc64_fields[field].part - PART_LOW);
}

i64 ppc64_read_field(unsigned field, const struct spot *spot)
{
    u32 word = word_in(spot->bytes);
    switch (field) {
    case FIELD_BRANCH:
        return sign_extend(word & ~3U, 26);
    case FIELD_SHORT_BRANCH:
        return sign_extend(word & ~3U, 16);
    case FIELD_PC34:
        return long_displacement(word, word_in(spot->bytes + 4));
    case FIELD_ENTRY:
    case FIELD_FIXED_ENTRY:
        return sign_extend(word, 16) * 0x10000 + sign_extend(word_in(spot->bytes + 4), 16);
    default: {
        bool is_unsigned = field >= FIELD_SLICE_HIGH || opcode_of(word) == OP_ORI;
        i64 share = (i64)((is_unsigned ? (u16)word : (u64)displacement_of(word)) << shift_of(field));
        return field == FIELD_TOC_LOW ? share : share - bias_of(field, spot);
    }
    }
}

static bool write_bits(u8 *bytes, u32 mask, u64 value)
{
    put_word(bytes, (word_in(bytes) & ~mask) | (value & mask));
    return true;
}

static bool write_half(unsigned field, const struct spot *spot, i64 value)
{
    const struct field *facts = &ppc64_fields[field];
    u32 tag = displacement_tag(word_in(spot->bytes));
    bool borrows = facts->part > PART_LOW && field < FIELD_SLICE_HIGH;
    i64 half = (i64)((u64)value + (borrows ? 0x8000 : 0)) >> shift_of(field);
    return !(half & tag) && (facts->reach == 63 || fits_signed(half, 16)) &&
           write_bits(spot->bytes, 0xffff & ~tag, half);
}

bool ppc64_write_field(unsigned field, const struct spot *spot, i64 value)
{
    u8 *bytes = spot->bytes;
    switch (field) {
    case FIELD_BRANCH:
        return fits_signed(value, 26) && !(value & 3) && write_bits(bytes, 0x03fffffc, value);
    case FIELD_SHORT_BRANCH:
        return fits_signed(value, 16) && !(value & 3) && write_bits(bytes, 0xfffc, value);
    case FIELD_PC34:
        return fits_signed(value, 34) && write_bits(bytes, 0x3ffff, value >> 16) &&
               write_bits(bytes + 4, 0xffff, value);
    case FIELD_ENTRY:
    case FIELD_FIXED_ENTRY:
        return fits_signed(value + 0x8000, 32) && write_bits(bytes, 0xffff, (value + 0x8000) >> 16) &&
               write_bits(bytes + 4, 0xffff, value);
    default:
        return write_half(field, spot, value + bias_of(field, spot));
    }
}

/* Where AArch64 instructions keep addresses. */
#include "aarch64/aarch64.h"

const struct field aarch64_fields[A64_FIELD_COUNT] = {
    [A64_BRANCH26] = { FROM_PC, PART_WHOLE, .reach = 27 },
    [A64_BRANCH19] = { FROM_PC, PART_WHOLE, .reach = 20 },
    [A64_BRANCH14] = { FROM_PC, PART_WHOLE, .reach = 15 },
    [A64_ADR] = { FROM_PC, PART_WHOLE, .reach = 20 },
    [A64_PAGE] = { FROM_PC_PAGE, PART_HIGH, .reach = 32 },
    [A64_LO12] = { FROM_ZERO, PART_LOW, .reach = 63 },
    [A64_LO12_2] = { FROM_ZERO, PART_LOW, .reach = 63 },
    [A64_LO12_4] = { FROM_ZERO, PART_LOW, .reach = 63 },
    [A64_LO12_8] = { FROM_ZERO, PART_LOW, .reach = 63 },
    [A64_LO12_16] = { FROM_ZERO, PART_LOW, .reach = 63 },
    [A64_GOT_OFFSET] = { FROM_ANCHOR_PAGE, PART_WHOLE, .reach = 15 },
    [A64_SLICE_0] = { FROM_ZERO, PART_LOW, .reach = 63, .is_slice = true },
    [A64_SLICE_1] = { FROM_ZERO, PART_HIGH, .reach = 63, .is_slice = true },
    [A64_SLICE_2] = { FROM_ZERO, PART_HIGHER, .reach = 63, .is_slice = true },
    [A64_SLICE_3] = { FROM_ZERO, PART_HIGHEST, .reach = 63, .is_slice = true },
};

/* `width` bits of the value, from bit `scale` up, go to bit `position` of the word. */
static const struct encoding {
    u8 position, width, scale;
} encodings[A64_FIELD_COUNT] = {
    [A64_BRANCH26] = { 0, 26, 2 }, [A64_BRANCH19] = { 5, 19, 2 },    [A64_BRANCH14] = { 5, 14, 2 },
    [A64_ADR] = { 3, 21, 0 },      [A64_PAGE] = { 3, 21, 12 },       [A64_LO12] = { 10, 12, 0 },
    [A64_LO12_2] = { 10, 12, 1 },  [A64_LO12_4] = { 10, 12, 2 },     [A64_LO12_8] = { 10, 12, 3 },
    [A64_LO12_16] = { 10, 12, 4 }, [A64_GOT_OFFSET] = { 10, 12, 3 }, [A64_SLICE_0] = { 5, 16, 0 },
    [A64_SLICE_1] = { 5, 16, 16 }, [A64_SLICE_2] = { 5, 16, 32 },    [A64_SLICE_3] = { 5, 16, 48 },
};

/* adr and adrp keep their two lowest bits at 30..29. Swapping those with 4..3 makes the field one piece. */
static u32 swap_low_bits(unsigned field, u32 word)
{
    u32 difference = bits(word, 30, 29) ^ bits(word, 4, 3);
    return field == A64_ADR || field == A64_PAGE ? word ^ (difference << 29 | difference << 3) : word;
}

static bool is_relative(unsigned field)
{
    return field <= A64_PAGE;
}

i64 aarch64_read_field(unsigned field, const struct spot *spot)
{
    struct encoding e = encodings[field];
    u64 value = bits(swap_low_bits(field, a64_word(spot->bytes)), e.position + e.width - 1, e.position);
    return is_relative(field) ? sign_extend(value << e.scale, e.width + e.scale) : (i64)(value << e.scale);
}

bool aarch64_write_field(unsigned field, const struct spot *spot, i64 value)
{
    struct encoding e = encodings[field];
    bool drops_low_bits = field == A64_PAGE || field >= A64_SLICE_0;
    if (field >= A64_LO12 && field <= A64_LO12_16)
        value &= 0xfff;
    if ((!drops_low_bits && (value & ((1 << e.scale) - 1))) ||
        (is_relative(field) && !fits_signed(value, e.width + e.scale)) ||
        (field == A64_GOT_OFFSET && !fits_unsigned(value, e.width + e.scale)))
        return false;

    u32 mask = ((1U << e.width) - 1) << e.position, word = swap_low_bits(field, a64_word(spot->bytes));
    word = (word & ~mask) | ((u32)(value >> e.scale) << e.position & mask);
    store_uint(spot->bytes, 4, false, swap_low_bits(field, word));
    return true;
}

size_t aarch64_measure(const u8 *code, size_t available, u8 *field)
{
    if (available < 4)
        return available;
    u32 word = a64_word(code);
    if ((word & 0x7c000000) == 0x14000000)
        *field = A64_BRANCH26;
    else if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000 ||
             (word & 0x3b000000) == 0x18000000)
        *field = A64_BRANCH19;
    else if ((word & 0x7e000000) == 0x36000000)
        *field = A64_BRANCH14;
    else if (is_adr(word) || is_adrp(word))
        *field = is_adr(word) ? A64_ADR : A64_PAGE;
    return 4;
}

unsigned aarch64_low_field(u32 word)
{
    if (!is_scaled_access(word))
        return is_add_immediate(word) ? A64_LO12 : FIELD_NONE;
    bool is_quadword = (word & 0x04800000) == 0x04800000;
    return is_quadword ? A64_LO12_16 : A64_LO12 + bits(word, 31, 30);
}

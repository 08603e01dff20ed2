#include "ir/field.h"

#include "arch.h"

enum { PAGE_SIZE = 4096 };

static const struct field word_fields[FIELD_ARCH] = {
    [FIELD_ABS16] = { FROM_ZERO, PART_WHOLE, .reach = 15 }, [FIELD_REL16] = { FROM_PC, PART_WHOLE, .reach = 15 },
    [FIELD_ABS32] = { FROM_ZERO, PART_WHOLE, .reach = 31 }, [FIELD_REL32] = { FROM_PC, PART_WHOLE, .reach = 31 },
    [FIELD_ABS64] = { FROM_ZERO, PART_WHOLE, .reach = 63 }, [FIELD_REL64] = { FROM_PC, PART_WHOLE, .reach = 63 },
};

const struct field *field_of(const struct arch *arch, unsigned field)
{
    return field < FIELD_ARCH ? &word_fields[field] : &arch->fields[field];
}

static u64 origin_of(const struct field *field, const struct spot *spot)
{
    switch (field->origin) {
    case FROM_PC:
        return spot->address;
    case FROM_NEXT_PC:
        return spot->address + spot->size;
    case FROM_PC_PAGE:
        return spot->address & -PAGE_SIZE;
    case FROM_ANCHOR:
        return spot->anchor;
    case FROM_ANCHOR_PAGE:
        return spot->anchor & -PAGE_SIZE;
    default:
        return 0;
    }
}

u64 read_address(const struct arch *arch, unsigned field, const struct spot *spot)
{
    const struct field *facts = field_of(arch, field);
    if (!is_word_field(field))
        return origin_of(facts, spot) + arch->read_field(field, spot);
    u64 value = load_uint(spot->bytes, word_size(field), spot->big_endian);
    return facts->origin == FROM_ZERO ? value : spot->address + sign_extend(value, facts->reach + 1);
}

bool write_address(const struct arch *arch, unsigned field, const struct spot *spot, u64 address)
{
    const struct field *facts = field_of(arch, field);
    i64 value = (i64)(address - origin_of(facts, spot));
    if (!is_word_field(field))
        return arch->write_field(field, spot, value);
    if (!fits_signed(value, facts->reach + 1) &&
        !(facts->origin == FROM_ZERO && fits_unsigned(value, facts->reach + 1)))
        return false;
    store_uint(spot->bytes, word_size(field), spot->big_endian, value);
    return true;
}

bool holds_address(const struct arch *arch, unsigned field, const struct spot *spot, u64 address)
{
    u8 bytes[MAX_INSN_SIZE];
    struct spot copy = *spot;
    copy.bytes = memcpy(bytes, spot->bytes, spot->size);
    return write_address(arch, field, &copy, address) && memcmp(bytes, spot->bytes, spot->size) == 0;
}

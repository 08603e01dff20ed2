/* Reading and writing the value of an attribute, in whichever form it has. */
#include "dwarf/entries.h"

struct reader read_value(const struct rewriter *r, const Dwarf_Attribute *attribute)
{
    struct reader in = r->unit.part->in;
    in.at = attribute->valp;
    return in;
}

u64 constant_of(Dwarf_Attribute *attribute)
{
    Dwarf_Word value;
    if (dwarf_formudata(attribute, &value) != 0)
        bad_dwarf(dwarf_errmsg(-1));
    return value;
}

/* Reads as much of a value as says how long the rest is, and returns that. */
static u64 read_size(const struct unit *unit, struct reader *in, unsigned form)
{
    static const u8 fixed[] = {
        [DW_FORM_addr] = ADDRESS_SIZE,
        [DW_FORM_data1] = 1,
        [DW_FORM_data2] = 2,
        [DW_FORM_data4] = 4,
        [DW_FORM_data8] = 8,
        [DW_FORM_data16] = 16,
        [DW_FORM_flag] = 1,
        [DW_FORM_ref1] = 1,
        [DW_FORM_ref2] = 2,
        [DW_FORM_ref4] = 4,
        [DW_FORM_ref8] = 8,
        [DW_FORM_ref_sig8] = 8,
        [DW_FORM_strx1] = 1,
        [DW_FORM_strx2] = 2,
        [DW_FORM_strx3] = 3,
        [DW_FORM_strx4] = 4,
        [DW_FORM_addrx1] = 1,
        [DW_FORM_addrx2] = 2,
        [DW_FORM_addrx3] = 3,
        [DW_FORM_addrx4] = 4,
    };
    switch (form) {
    case DW_FORM_flag_present:
        return 0;
    case DW_FORM_string:
        return strnlen((const char *)in->at, in->end - in->at) + 1;
    case DW_FORM_block1:
        return read_uint(in, 1);
    case DW_FORM_block2:
        return read_uint(in, 2);
    case DW_FORM_block4:
        return read_uint(in, 4);
    case DW_FORM_block:
    case DW_FORM_exprloc:
        return read_uleb(in);
    case DW_FORM_ref_addr:
        return unit->version == 2 ? ADDRESS_SIZE : unit->offset_size;
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_sec_offset:
        return unit->offset_size;
    case DW_FORM_sdata:
    case DW_FORM_udata:
    case DW_FORM_ref_udata:
    case DW_FORM_strx:
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx:
        read_uleb(in);
        return 0;
    default:
        if (form >= COUNT_OF(fixed) || !fixed[form])
            bad_dwarf("an attribute has an unknown form");
        return fixed[form];
    }
}

struct reader contents_of(const struct rewriter *r, const Dwarf_Attribute *attribute)
{
    struct reader in = read_value(r, attribute);
    const u8 *start = skip_bytes(&in, read_size(&r->unit, &in, attribute->form));
    if (in.failed)
        bad_dwarf("an attribute has no end");
    return (struct reader){ start, in.at, in.big_endian, false };
}

bool is_address(unsigned form)
{
    return form == DW_FORM_addr || form == DW_FORM_addrx || (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4);
}

u64 address_in(struct rewriter *r, const Dwarf_Attribute *attribute)
{
    struct reader in = read_value(r, attribute);
    if (attribute->form == DW_FORM_addrx)
        return indexed_address(r, read_uleb(&in));
    u64 value = read_uint(&in, read_size(&r->unit, &in, attribute->form));
    return attribute->form == DW_FORM_addr ? value : indexed_address(r, value);
}

void copy_attribute(struct rewriter *r, Dwarf_Attribute *attribute)
{
    declare(r, attribute->code, attribute->form);
    Dwarf_Sword value;
    if (attribute->form != DW_FORM_implicit_const)
        copy_input(r, r->unit.part, r->unit.part, attribute->valp, contents_of(r, attribute).end - attribute->valp);
    else if (dwarf_formsdata(attribute, &value) == 0)
        write_sleb(&r->entry.abbreviation, value);
}

/* An index into the table of addresses is shorter, so the old one stays if it leads to the right place. */
void write_address_attribute(struct rewriter *r, unsigned name, Dwarf_Attribute *old, u64 address)
{
    if (old && is_address(old->form) && old->form != DW_FORM_addr &&
        map_address(r->map, address_in(r, old)) == address) {
        copy_attribute(r, old);
        return;
    }
    declare(r, name, DW_FORM_addr);
    put_address(r, r->unit.part, address);
}

void replace_address(struct rewriter *r, Dwarf_Attribute *attribute, u64 address)
{
    if (address)
        write_address_attribute(r, attribute->code, attribute, address);
}

void rewrite_reference(struct rewriter *r, Dwarf_Attribute *attribute)
{
    struct part *part = r->unit.part;
    struct reader in = read_value(r, attribute);
    size_t size = contents_of(r, attribute).end - in.at;
    u64 entry = attribute->form == DW_FORM_ref_udata ? read_uleb(&in) : read_uint(&in, size);
    if (attribute->form == DW_FORM_ref_addr) {
        if (entry)
            push(&r->section_fixups, (struct fixup){ part, part->out.count, entry, size, false });
        copy_attribute(r, attribute);
        return;
    }
    push(&r->unit_fixups, (struct fixup){ part, part->out.count, entry, 4, false });
    declare(r, attribute->code, DW_FORM_ref4);
    write_uint(&part->out, 4, 0);
}

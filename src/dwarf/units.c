/* Units: their headers, abbreviations and address ranges, and the references between their entries. */
#include "dwarf/rewriter.h"

enum { UNIT_SIGNATURE_SIZE = 8 };

void begin_entry(struct rewriter *r, unsigned tag, bool has_children)
{
    struct buffer *abbreviation = &r->entry.abbreviation;
    abbreviation->count = 0;
    write_uleb(abbreviation, tag);
    push(abbreviation, has_children);
    r->entry.start = r->unit.part->out.count;
    r->entry.unit_fixups = r->unit_fixups.count;
    r->entry.section_fixups = r->section_fixups.count;
    push(&r->unit.part->out, 0); /* Room for the code. */
}

void declare(struct rewriter *r, unsigned name, unsigned form)
{
    write_uleb(&r->entry.abbreviation, name);
    write_uleb(&r->entry.abbreviation, form);
}

static void shift_fixups(fixup_vec *fixups, u32 first, const struct part *part, u32 bytes)
{
    for (u32 i = first; i < fixups->count; i++)
        if (fixups->at[i].part == part)
            fixups->at[i].at += bytes;
}

static void store_leb(u8 *to, size_t size, u64 value)
{
    for (size_t i = 0; i < size; i++, value >>= 7)
        to[i] = (value & 0x7f) | (i + 1 < size ? 0x80 : 0);
    if (value)
        bad_dwarf("a reference has no room to grow");
}

/* Only now do we know the code that the entry begins with. */
void end_entry(struct rewriter *r)
{
    struct entry_writer *entry = &r->entry;
    struct part *part = r->unit.part;
    declare(r, 0, 0);
    u32 known = entry->codes.entries.count;
    u32 code = intern(&entry->codes, entry->abbreviation.at, entry->abbreviation.count);
    if (code > known) {
        write_uleb(&entry->table, code);
        write_bytes(&entry->table, entry->abbreviation.at, entry->abbreviation.count);
    }

    u32 extra = (31 - __builtin_clz(code)) / 7;
    if (extra) {
        insert_room(part, entry->start, extra);
        shift_fixups(&r->unit_fixups, entry->unit_fixups, part, extra);
        shift_fixups(&r->section_fixups, entry->section_fixups, part, extra);
    }
    store_leb(part->out.at + entry->start, extra + 1, code);
}

static int compare_with_moved(const void *offset, const void *moved)
{
    return COMPARE(*(const u32 *)offset, ((const struct moved_offset *)moved)->from);
}

/* References count from `base`, and lead to the entries from `first` on. */
static void apply_fixups(struct rewriter *r, fixup_vec *fixups, u32 first, struct moved_offset base)
{
    for_each(fixup, fixups) {
        u32 offset = base.from + fixup->entry;
        const struct moved_offset *entry =
            bsearch(&offset, r->entries.at + first, r->entries.count - first, sizeof *entry, compare_with_moved);
        if (!entry)
            bad_dwarf("a reference leads to no entry");
        u64 value = entry->to - base.to;
        if (fixup->is_leb)
            store_leb(fixup->part->out.at + fixup->at, fixup->size, value);
        else if (fits_unsigned(value, 8 * fixup->size))
            patch_uint(fixup->part, fixup->at, fixup->size, value);
        else
            bad_dwarf("a reference has no room to grow");
    }
    fixups->count = 0;
}

static void write_header(struct rewriter *r, u8 type)
{
    struct unit *unit = &r->unit;
    struct buffer *out = &unit->part->out;
    unit->new_start = out->count;
    unit->first_entry = r->entries.count;
    unit->body = begin_contribution(unit->part, unit->offset_size);
    write_uint(out, 2, unit->version);
    if (unit->version >= 5)
        write_bytes(out, (u8[]){ type, ADDRESS_SIZE }, 2);
    put_offset(r, unit->part, DEBUG_ABBREV, r->parts[DEBUG_ABBREV].out.count);
    if (unit->version < 5)
        push(out, ADDRESS_SIZE);
}

void begin_unit(struct rewriter *r, u8 version)
{
    r->unit = (struct unit){ &r->parts[DEBUG_INFO], .version = version, .offset_size = 4 };
    write_header(r, DW_UT_compile);
}

static void write_aranges(struct rewriter *r, const range_vec *ranges)
{
    struct part *part = &r->parts[DEBUG_ARANGES];
    if (!part->section || !ranges->count)
        return;
    u32 start = part->out.count, body = begin_contribution(part, r->unit.offset_size);
    write_uint(&part->out, 2, 2);
    put_offset(r, part, DEBUG_INFO, r->unit.new_start);
    write_bytes(&part->out, (u8[]){ ADDRESS_SIZE, 0 }, 2);
    while ((part->out.count - start) % (2 * ADDRESS_SIZE))
        push(&part->out, 0);
    for_each(range, ranges) {
        put_address(r, part, range->start);
        write_uint(&part->out, ADDRESS_SIZE, range->end - range->start);
    }
    write_bytes(&part->out, (u8[2 * ADDRESS_SIZE]){}, (size_t)2 * ADDRESS_SIZE);
    end_contribution(part, body, r->unit.offset_size);
}

void end_unit(struct rewriter *r, const range_vec *ranges)
{
    const struct unit *unit = &r->unit;
    end_contribution(unit->part, unit->body, unit->offset_size);
    if (unit->rnglists_body)
        end_contribution(&r->parts[DEBUG_RNGLISTS], unit->rnglists_body, unit->offset_size);
    if (unit->loclists_body)
        end_contribution(&r->parts[DEBUG_LOCLISTS], unit->loclists_body, unit->offset_size);
    apply_fixups(r, &r->unit_fixups, unit->first_entry, (struct moved_offset){ unit->start, unit->new_start });
    write_aranges(r, ranges);

    push(&r->entry.table, 0);
    write_bytes(&r->parts[DEBUG_ABBREV].out, r->entry.table.at, r->entry.table.count);
    r->entry.table.count = 0;
    free_interner(&r->entry.codes);
}

static u64 base_offset(struct rewriter *r, Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    struct reader in = r->unit.part->in;
    if (!dwarf_attr(die, name, &attribute))
        return 0;
    in.at = attribute.valp;
    return read_uint(&in, r->unit.offset_size);
}

static void rewrite_unit(struct rewriter *r, Dwarf_CU *cu, range_vec *covered)
{
    Dwarf_Half version;
    Dwarf_Die die;
    u8 type, address_size, offset_size;
    if (dwarf_cu_info(cu, &version, &type, &die, nullptr, nullptr, &address_size, &offset_size) != 0 || version < 2 ||
        version > 5 || address_size != ADDRESS_SIZE || !die.addr)
        bad_dwarf("a unit is of an unknown kind");
    struct part *part = &r->parts[type == DW_UT_type && version < 5 ? DEBUG_TYPES : DEBUG_INFO];
    r->unit = (struct unit){ part, dwarf_dieoffset(&die) - dwarf_cuoffset(&die), .version = version };
    struct reader section = read_from(part, r->unit.start), in = read_contribution(&section, &r->unit.offset_size);
    in.at = die.addr;
    r->unit.addr_base = base_offset(r, &die, DW_AT_addr_base);
    r->unit.rnglists_base = base_offset(r, &die, DW_AT_rnglists_base);
    r->unit.loclists_base = base_offset(r, &die, DW_AT_loclists_base);
    dwarf_lowpc(&die, &r->unit.base);

    write_header(r, type);
    if (type == DW_UT_type) {
        const u8 *type_offset = in.at - offset_size;
        write_bytes(&part->out, type_offset - UNIT_SIGNATURE_SIZE, UNIT_SIGNATURE_SIZE + offset_size);
        push(&r->unit_fixups, (struct fixup){ part, part->out.count - offset_size,
                                              load_uint(type_offset, offset_size, in.big_endian), offset_size, false });
    }
    covered->count = 0;
    rewrite_entries(r, &die, in, covered);
    end_unit(r, covered);
    if (part != &r->parts[DEBUG_INFO])
        r->entries.count = r->unit.first_entry;
}

void rewrite_units(struct rewriter *r)
{
    range_vec covered = {};
    Dwarf_CU *cu = nullptr;
    int status;
    reserve(&r->entries, 1);
    while ((status = dwarf_get_units(r->dwarf, cu, &cu, nullptr, nullptr, nullptr, nullptr)) == 0)
        rewrite_unit(r, cu, &covered);
    if (status < 0)
        bad_dwarf(dwarf_errmsg(-1));
    apply_fixups(r, &r->section_fixups, 0, (struct moved_offset){});
    free(covered.at);
}

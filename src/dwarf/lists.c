/* Range lists and location lists, which differ only in whether an expression follows each range. */
#include "dwarf/rewriter.h"

/* DW_RLE_base_address and the kinds after it are one less than their DW_LLE twins. We use the latter. */
static u8 list_kind(u8 code, bool has_expressions)
{
    return code + (!has_expressions && code >= DW_RLE_base_address);
}

static u8 list_code(u8 kind, bool has_expressions)
{
    return kind - (!has_expressions && kind >= DW_LLE_base_address);
}

static enum part_name list_part(const struct rewriter *r, bool has_expressions)
{
    if (r->unit.version >= 5)
        return has_expressions ? DEBUG_LOCLISTS : DEBUG_RNGLISTS;
    return has_expressions ? DEBUG_LOC : DEBUG_RANGES;
}

u64 indexed_address(struct rewriter *r, u64 index)
{
    struct part *table = &r->parts[DEBUG_ADDR];
    u64 offset = r->unit.addr_base + index * ADDRESS_SIZE;
    struct reader in = read_from(table, offset);
    u64 address = read_uint(&in, ADDRESS_SIZE);
    if (in.failed)
        bad_dwarf("an address lies outside its table");
    patch_uint(table, offset, ADDRESS_SIZE, map_address(r->map, address));
    return address;
}

struct list_reader open_list(struct rewriter *r, Dwarf_Attribute *attribute, bool has_expressions)
{
    const struct unit *unit = &r->unit;
    const struct part *part = &r->parts[list_part(r, has_expressions)];
    struct reader value = unit->part->in;
    value.at = attribute->valp;
    u64 offset;
    if (attribute->form == DW_FORM_loclistx || attribute->form == DW_FORM_rnglistx) {
        u64 base = has_expressions ? unit->loclists_base : unit->rnglists_base;
        struct reader index = read_from(part, base + read_uleb(&value) * unit->offset_size);
        offset = base + read_uint(&index, unit->offset_size);
        if (index.failed)
            bad_dwarf("a list lies outside its table");
    } else {
        offset = read_uint(&value, unit->offset_size);
    }
    return (struct list_reader){ read_from(part, offset), part, unit->base, .has_expressions = has_expressions };
}

enum step { STEP_RANGE, STEP_OTHER, STEP_END };

static enum step read_old_entry(struct list_reader *list)
{
    u64 start = read_uint(&list->in, ADDRESS_SIZE), end = read_uint(&list->in, ADDRESS_SIZE);
    if (start == UINT64_MAX) {
        list->base = end;
        return STEP_OTHER;
    }
    list->range = (struct range){ list->base + start, list->base + end };
    return start || end ? STEP_RANGE : STEP_END;
}

static enum step read_entry(struct rewriter *r, struct list_reader *list)
{
    struct reader *in = &list->in;
    struct range *range = &list->range;
    u8 kind = list_kind(read_uint(in, 1), list->has_expressions);
    switch (kind) {
    case DW_LLE_end_of_list:
        return STEP_END;
    case DW_LLE_base_addressx:
    case DW_LLE_base_address:
        list->base = kind == DW_LLE_base_address ? read_uint(in, ADDRESS_SIZE) : indexed_address(r, read_uleb(in));
        list->base_is_dead = !is_live_code(r, list->base);
        return STEP_OTHER;
    case DW_LLE_startx_endx:
    case DW_LLE_startx_length:
        range->start = indexed_address(r, read_uleb(in));
        range->end = kind == DW_LLE_startx_endx ? indexed_address(r, read_uleb(in)) : range->start + read_uleb(in);
        return STEP_RANGE;
    case DW_LLE_offset_pair:
        range->start = list->base + read_uleb(in);
        range->end = list->base + read_uleb(in);
        if (list->base_is_dead)
            *range = (struct range){};
        return STEP_RANGE;
    case DW_LLE_default_location: /* It would also cover the ranges that we take out of the others. */
        *range = (struct range){};
        return STEP_RANGE;
    case DW_LLE_start_end:
    case DW_LLE_start_length:
        range->start = read_uint(in, ADDRESS_SIZE);
        range->end = kind == DW_LLE_start_end ? read_uint(in, ADDRESS_SIZE) : range->start + read_uleb(in);
        return STEP_RANGE;
    case DW_LLE_GNU_view_pair: /* We drop views, which tell apart the rows of lines at one address. */
        read_uleb(in);
        read_uleb(in);
        return STEP_OTHER;
    default:
        bad_dwarf("a list has an unknown kind of entry");
    }
}

bool next_in_list(struct rewriter *r, struct list_reader *list)
{
    for (;;) {
        bool is_old = r->unit.version < 5;
        enum step step = is_old ? read_old_entry(list) : read_entry(r, list);
        if (step == STEP_RANGE && list->has_expressions) {
            u64 size = is_old ? read_uint(&list->in, 2) : read_uleb(&list->in);
            list->expression = list->in;
            skip_bytes(&list->in, size);
            list->expression.end = list->in.at;
        }
        if (list->in.failed)
            bad_dwarf("a list has no end");
        if (step == STEP_END)
            return false;
        if (step == STEP_RANGE && list->range.start < list->range.end && is_live_code(r, list->range.start))
            return true;
    }
}

struct list_writer new_list(struct rewriter *r, bool has_expressions)
{
    return (struct list_writer){ &r->parts[list_part(r, has_expressions)], has_expressions, .base = r->unit.new_base };
}

static void begin_list(struct rewriter *r, struct list_writer *list)
{
    u32 *body = list->has_expressions ? &r->unit.loclists_body : &r->unit.rnglists_body;
    struct buffer *out = &list->part->out;
    if (r->unit.version >= 5 && !*body) {
        *body = begin_contribution(list->part, r->unit.offset_size);
        write_uint(out, 2, r->unit.version);
        write_bytes(out, (u8[]){ ADDRESS_SIZE, 0 }, 2);
        write_uint(out, 4, 0); /* No index follows. */
    }
    list->start = out->count;
    list->is_begun = true;
}

static void write_from_base(struct rewriter *r, struct list_writer *list, struct range range)
{
    struct buffer *out = &list->part->out;
    bool is_old = r->unit.version < 5;
    if (!list->base || range.start < list->base) {
        if (is_old)
            write_uint(out, ADDRESS_SIZE, UINT64_MAX);
        else
            push(out, list_code(DW_LLE_base_address, list->has_expressions));
        put_address(r, list->part, list->base = range.start);
    }
    if (is_old) {
        write_uint(out, ADDRESS_SIZE, range.start - list->base);
        write_uint(out, ADDRESS_SIZE, range.end - list->base);
    } else {
        push(out, DW_LLE_offset_pair);
        write_uleb(out, range.start - list->base);
        write_uleb(out, range.end - list->base);
    }
}

/* A linker can move such a range by itself, or mark it as discarded. */
static void write_alone(struct rewriter *r, struct list_writer *list, struct range range)
{
    if (r->unit.version >= 5)
        push(&list->part->out, list_code(DW_LLE_start_length, list->has_expressions));
    put_address(r, list->part, range.start);
    if (r->unit.version >= 5)
        write_uleb(&list->part->out, range.end - range.start);
    else
        put_address(r, list->part, range.end);
}

void add_to_list(struct rewriter *r, struct list_writer *list, struct range range, size_t expression_size)
{
    if (!list->is_begun)
        begin_list(r, list);
    if (is_unlinked(&r->prog->elf) && !list->base)
        write_alone(r, list, range);
    else
        write_from_base(r, list, range);
    if (list->has_expressions && r->unit.version < 5)
        write_uint(&list->part->out, 2, expression_size);
    else if (list->has_expressions)
        write_uleb(&list->part->out, expression_size);
}

void end_list(struct rewriter *r, struct list_writer *list, unsigned attribute)
{
    if (!list->is_begun)
        return;
    u32 end = list->part->out.count + (r->unit.version < 5 ? 2 * ADDRESS_SIZE : 1);
    extend(&list->part->out, end);
    unsigned old_form = r->unit.offset_size == 4 ? DW_FORM_data4 : DW_FORM_data8;
    declare(r, attribute, r->unit.version < 4 ? old_form : DW_FORM_sec_offset);
    put_offset(r, r->unit.part, list->part - r->parts, list->start);
}

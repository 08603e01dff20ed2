/* What becomes of each attribute of an entry. One that would no longer be true is left out. */
#include "dwarf/rewriter.h"

/* What an entry's children inherit. */
struct scope {
    u32 first_range, end_range; /* Its code in the input. */
    struct doubt doubt;         /* Anywhere in that code. */
    struct needs frame_base;
    bool is_gone; /* It had code, and has none now. */
};

struct walker {
    struct rewriter *r;
    vec(struct scope) scopes;
    range_vec inputs; /* Of all the open scopes. */

    /* The entry at hand. */
    int tag;
    vec(Dwarf_Attribute) attributes;
    struct scope scope;
    range_vec code; /* In the output; the range with its entry point first. */
    bool has_code;
    struct needs argument; /* Where a call's argument goes. */
};

static struct reader value_of(const struct rewriter *r, const Dwarf_Attribute *attribute)
{
    struct reader in = r->unit.part->in;
    in.at = attribute->valp;
    return in;
}

static u64 constant_of(Dwarf_Attribute *attribute)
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

/* The bytes of a value, without the length of a block. */
static struct reader contents_of(const struct rewriter *r, const Dwarf_Attribute *attribute)
{
    struct reader in = value_of(r, attribute);
    const u8 *start = skip_bytes(&in, read_size(&r->unit, &in, attribute->form));
    if (in.failed)
        bad_dwarf("an attribute has no end");
    return (struct reader){ start, in.at, in.big_endian, false };
}

static bool is_address(unsigned form)
{
    return form == DW_FORM_addr || form == DW_FORM_addrx || (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4);
}

static u64 address_in(struct rewriter *r, const Dwarf_Attribute *attribute)
{
    struct reader in = value_of(r, attribute);
    if (attribute->form == DW_FORM_addrx)
        return indexed_address(r, read_uleb(&in));
    u64 value = read_uint(&in, read_size(&r->unit, &in, attribute->form));
    return attribute->form == DW_FORM_addr ? value : indexed_address(r, value);
}

static void copy_attribute(struct rewriter *r, Dwarf_Attribute *attribute)
{
    declare(r, attribute->code, attribute->form);
    Dwarf_Sword value;
    if (attribute->form != DW_FORM_implicit_const)
        copy_input(r, r->unit.part, r->unit.part, attribute->valp, contents_of(r, attribute).end - attribute->valp);
    else if (dwarf_formsdata(attribute, &value) == 0)
        write_sleb(&r->entry.abbreviation, value);
}

/* An index into the table of addresses is shorter, so the old one stays if it leads to the right place. */
static void write_address_attribute(struct rewriter *r, unsigned name, Dwarf_Attribute *old, u64 address)
{
    if (old && is_address(old->form) && old->form != DW_FORM_addr && map_address(r->map, address_in(r, old)) == address) {
        copy_attribute(r, old);
        return;
    }
    declare(r, name, DW_FORM_addr);
    put_address(r, r->unit.part, address);
}

/* Leaves out an address that is gone. */
static void replace_address(struct rewriter *r, Dwarf_Attribute *attribute, u64 address)
{
    if (address)
        write_address_attribute(r, attribute->code, attribute, address);
}

static void rewrite_reference(struct rewriter *r, Dwarf_Attribute *attribute)
{
    struct part *part = r->unit.part;
    struct reader in = value_of(r, attribute);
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

static Dwarf_Attribute *find_attribute(const struct walker *w, unsigned name)
{
    for_each(attribute, &w->attributes)
        if (attribute->code == name)
            return attribute;
    return NULL;
}

static bool is_unit_tag(int tag)
{
    return tag == DW_TAG_compile_unit || tag == DW_TAG_partial_unit;
}

static bool is_call_site(int tag)
{
    return tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site;
}

/* Debuggers take the start of a function's first range for its entry point. */
static void put_entry_first(range_vec *code, u64 entry)
{
    for (u32 i = 0; i < code->count; i++) {
        struct range range = code->at[i];
        if (!in_range(range, entry))
            continue;
        memmove(code->at + 1, code->at, i * sizeof range);
        code->at[0] = (struct range){ entry, range.end };
        if (entry > range.start)
            push(code, (struct range){ range.start, entry });
        return;
    }
}

/* Finds the code of the entry at hand, if it has any of its own. */
static void open_scope(struct walker *w)
{
    struct rewriter *r = w->r;
    struct scope *scope = &w->scope;
    Dwarf_Attribute *low = find_attribute(w, DW_AT_low_pc), *high = find_attribute(w, DW_AT_high_pc);
    Dwarf_Attribute *ranges = find_attribute(w, DW_AT_ranges);
    w->has_code = ranges || (low && high);
    if (!w->has_code)
        return;

    /* Some linkers leave plausible addresses inside a function that they discard. */
    bool is_dead = scope->is_gone && w->tag != DW_TAG_subprogram;
    scope->first_range = w->inputs.count = scope->end_range;
    if (ranges && !is_dead) {
        for (struct list_reader list = open_list(r, ranges, false); next_in_list(r, &list);)
            push(&w->inputs, list.range);
    } else if (!is_dead) {
        u64 start = address_in(r, low), end = is_address(high->form) ? address_in(r, high) : start + constant_of(high);
        if (is_live_code(r, start) && start < end)
            push(&w->inputs, (struct range){ start, end });
    }
    scope->end_range = w->inputs.count;
    scope->doubt = (struct doubt){ 0 };
    w->code.count = 0;
    for (u32 i = scope->first_range; i < scope->end_range; i++)
        map_code(r->map, w->inputs.at[i], &w->code, &scope->doubt);
    tidy_ranges(&w->code);
    scope->is_gone = !w->code.count;
    if (w->tag == DW_TAG_subprogram && w->code.count)
        put_entry_first(&w->code, map_address(r->map, w->inputs.at[scope->first_range].start));
}

/* A scope without code gets the empty range at 0, as it would from a linker. */
void write_extent(struct rewriter *r, const range_vec *ranges, Dwarf_Attribute *old_start, bool is_unit)
{
    struct range first = ranges->count ? ranges->at[0] : (struct range){ 0 };
    if (ranges->count > 1 && is_unlinked(&r->prog->elf))
        first.start = 0; /* Its ranges may be in several sections, so they have no common base. */
    if (is_unit)
        r->unit.new_base = first.start;
    if (is_unit || ranges->count < 2)
        write_address_attribute(r, DW_AT_low_pc, old_start, first.start);
    if (ranges->count > 1) {
        struct list_writer list = new_list(r, false);
        for_each(range, ranges)
            add_to_list(r, &list, *range, 0);
        end_list(r, &list, DW_AT_ranges);
    } else if (r->unit.version < 4) {
        declare(r, DW_AT_high_pc, DW_FORM_addr);
        put_address(r, r->unit.part, first.end);
    } else {
        declare(r, DW_AT_high_pc, DW_FORM_data4);
        write_uint(&r->unit.part->out, 4, first.end - first.start);
    }
}

/* A call site is named by its return address, or by its first byte if it is a jump. */
static void rewrite_call_address(struct walker *w, Dwarf_Attribute *attribute)
{
    struct rewriter *r = w->r;
    u64 address = address_in(r, attribute), moved = 0;
    if (!last_of(&w->scopes).is_gone && is_live_code(r, address - (attribute->code != DW_AT_call_pc)))
        moved =
            attribute->code == DW_AT_call_pc ? map_insn(r->map, address) : map_return(r->map, address, &w->scope.doubt);
    w->scope.is_gone = !moved;
    replace_address(r, attribute, moved);
}

static void rewrite_entry_point(struct walker *w, Dwarf_Attribute *attribute)
{
    struct rewriter *r = w->r;
    if (!w->has_code || w->scope.is_gone)
        return;
    u64 address = is_address(attribute->form) ? address_in(r, attribute)
                                              : w->inputs.at[w->scope.first_range].start + constant_of(attribute);
    replace_address(r, attribute, map_insn(r->map, address));
}

static void add_locations(struct rewriter *r, struct list_writer *list, const struct part *from, struct reader value)
{
    tidy_ranges(&r->ranges);
    for_each(range, &r->ranges) {
        add_to_list(r, list, *range, value.end - value.at);
        copy_expression(r, list->part, from, value);
    }
}

static void rewrite_location_list(struct walker *w, Dwarf_Attribute *attribute)
{
    struct rewriter *r = w->r;
    struct list_writer out = new_list(r, true);
    for (struct list_reader in = open_list(r, attribute, true); !w->scope.is_gone && next_in_list(r, &in);) {
        struct needs needs = { 0 };
        if (!study_expression(r, in.expression, &w->scope.frame_base, &needs))
            continue;
        r->ranges.count = 0;
        map_value(r->map, in.range, &needs, &r->ranges);
        add_locations(r, &out, in.part, in.expression);
    }
    end_list(r, &out, attribute->code);
}

/* Turns a location that held in all its scope into a list of the ranges where it still does. */
static void narrow_location(struct walker *w, struct reader expression, const struct needs *needs)
{
    struct rewriter *r = w->r;
    struct list_writer out = new_list(r, true);
    r->ranges.count = 0;
    for (u32 i = w->scope.first_range; i < w->scope.end_range; i++)
        map_value(r->map, w->inputs.at[i], needs, &r->ranges);
    add_locations(r, &out, r->unit.part, expression);
    end_list(r, &out, DW_AT_location);
}

static void rewrite_expression(struct walker *w, Dwarf_Attribute *attribute)
{
    struct rewriter *r = w->r;
    struct reader expression = contents_of(r, attribute);
    struct needs needs = w->argument;
    if (!study_expression(r, expression, &w->scope.frame_base, &needs))
        return;
    needs.memory = false; /* A variable's only home is right whenever it is written. */

    bool holds = is_trusted(r->map, &w->scope.doubt, &needs);
    if (attribute->code == DW_AT_frame_base) {
        w->scope.frame_base = needs;
    } else if (attribute->code == DW_AT_location &&
               (w->tag == DW_TAG_call_site_parameter || w->tag == DW_TAG_GNU_call_site_parameter)) {
        w->argument = (struct needs){ .regs_on_entry = needs.regs, .frame = needs.frame };
    } else if (!holds) {
        if (attribute->code == DW_AT_location)
            narrow_location(w, expression, &needs);
        return;
    }
    declare(r, attribute->code, attribute->form);
    write_bytes(&r->unit.part->out, attribute->valp, expression.at - attribute->valp);
    copy_expression(r, r->unit.part, r->unit.part, expression);
}

static bool may_be_location(unsigned name)
{
    return name == DW_AT_location || name == DW_AT_frame_base || name == DW_AT_string_length ||
           name == DW_AT_return_addr || name == DW_AT_static_link || name == DW_AT_use_location ||
           name == DW_AT_segment || name == DW_AT_vtable_elem_location;
}

static void rewrite_by_form(struct walker *w, Dwarf_Attribute *attribute)
{
    struct rewriter *r = w->r;
    unsigned name = attribute->code, form = attribute->form;
    bool is_old = r->unit.version < 4;
    bool is_block = form == DW_FORM_block1 || form == DW_FORM_block2 || form == DW_FORM_block4 || form == DW_FORM_block;
    bool is_offset = form == DW_FORM_sec_offset || (is_old && (form == DW_FORM_data4 || form == DW_FORM_data8));
    if (form >= DW_FORM_ref_addr && form <= DW_FORM_ref_udata)
        rewrite_reference(r, attribute);
    else if (form == DW_FORM_exprloc || (is_old && is_block && name != DW_AT_const_value && name != DW_AT_discr_list))
        rewrite_expression(w, attribute);
    else if (form == DW_FORM_loclistx || (is_offset && may_be_location(name)))
        rewrite_location_list(w, attribute);
    else if (is_address(form))
        replace_address(r, attribute, map_address(r->map, address_in(r, attribute)));
    else
        copy_attribute(r, attribute);
}

static void rewrite_low_pc(struct walker *w, Dwarf_Attribute *attribute)
{
    struct rewriter *r = w->r;
    if (is_call_site(w->tag))
        rewrite_call_address(w, attribute);
    else if (!w->has_code && !w->scope.is_gone && !is_unit_tag(w->tag))
        replace_address(r, attribute, map_address(r->map, address_in(r, attribute)));
}

static void rewrite_attribute(struct walker *w, Dwarf_Attribute *attribute)
{
    struct rewriter *r = w->r;
    switch (attribute->code) {
    case DW_AT_high_pc:
    case DW_AT_ranges:
    case DW_AT_start_scope:
    case DW_AT_rnglists_base:
    case DW_AT_loclists_base:
    case DW_AT_GNU_locviews:
    case DW_AT_GNU_entry_view:
    case DW_AT_GNU_pubnames:
        break;
    case DW_AT_low_pc:
        rewrite_low_pc(w, attribute);
        break;
    case DW_AT_call_return_pc:
    case DW_AT_call_pc:
        rewrite_call_address(w, attribute);
        break;
    case DW_AT_entry_pc:
        rewrite_entry_point(w, attribute);
        break;
    case DW_AT_stmt_list: {
        struct reader in = value_of(r, attribute);
        u32 offset = rewrite_line_table(r, read_uint(&in, r->unit.offset_size));
        declare(r, attribute->code, attribute->form);
        put_offset(r, r->unit.part, DEBUG_LINE, offset);
        break;
    }
    default:
        rewrite_by_form(w, attribute);
    }
}

static int collect_attribute(Dwarf_Attribute *attribute, void *walker)
{
    push(&((struct walker *)walker)->attributes, *attribute);
    return DWARF_CB_OK;
}

/* Returns where the next entry is. */
static const u8 *rewrite_entry(struct walker *w, Dwarf_Die *die, const u8 *after_code)
{
    struct rewriter *r = w->r;
    w->attributes.count = 0;
    if (dwarf_getattrs(die, collect_attribute, w, 0) != 1)
        bad_dwarf(dwarf_errmsg(-1));
    bool has_children = dwarf_haschildren(die) > 0;
    w->tag = dwarf_tag(die);
    w->scope = last_of(&w->scopes);
    w->argument = (struct needs){ 0 };
    open_scope(w);

    begin_entry(r, w->tag, has_children);
    if (w->has_code)
        write_extent(r, &w->code, find_attribute(w, DW_AT_low_pc), is_unit_tag(w->tag));
    const Dwarf_Attribute *last_stored = NULL;
    for_each(attribute, &w->attributes) {
        rewrite_attribute(w, attribute);
        if (attribute->form != DW_FORM_implicit_const)
            last_stored = attribute;
    }
    end_entry(r);
    if (has_children)
        push(&w->scopes, w->scope);
    return last_stored ? contents_of(r, last_stored).end : after_code;
}

void rewrite_entries(struct rewriter *r, Dwarf_Die *first, struct reader in, range_vec *covered)
{
    struct walker w = { .r = r };
    struct part *part = r->unit.part;
    push(&w.scopes, (struct scope){ 0 });
    while (in.at < in.end) {
        Dwarf_Die die = { .addr = (void *)in.at, .cu = first->cu };
        push(&r->entries, (struct moved_offset){ in.at - part->in.at, part->out.count });
        if (!read_uleb(&in)) {
            push(&part->out, 0);
            w.scopes.count -= w.scopes.count > 1;
            continue;
        }
        in.at = rewrite_entry(&w, &die, in.at);
        if (die.addr == first->addr && w.has_code)
            for_each(range, &w.code)
                push(covered, *range);
    }
    free(w.scopes.at);
    free(w.inputs.at);
    free(w.attributes.at);
    free(w.code.at);
}

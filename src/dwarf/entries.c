/* What becomes of each attribute of an entry. One that would no longer be true is left out. */
#include "dwarf/entries.h"

static Dwarf_Attribute *find_attribute(const struct walker *w, unsigned name)
{
    for_each(attribute, &w->attributes)
        if (attribute->code == name)
            return attribute;
    return nullptr;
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

static void set_outputs(struct walker *w, const struct range *ranges, u32 count)
{
    w->scope.first_output = w->outputs.count = w->scope.end_output;
    for (u32 i = 0; i < count; i++)
        push(&w->outputs, ranges[i]);
    w->scope.end_output = w->outputs.count;
    w->scope.is_gone = !count;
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
    scope->first_input = w->inputs.count = scope->end_input;
    if (ranges && !is_dead) {
        for (struct list_reader list = open_list(r, ranges, false); next_in_list(r, &list);)
            push(&w->inputs, list.range);
    } else if (!is_dead) {
        u64 start = address_in(r, low), end = is_address(high->form) ? address_in(r, high) : start + constant_of(high);
        if (is_live_code(r, start) && start < end)
            push(&w->inputs, (struct range){ start, end });
    }
    scope->end_input = w->inputs.count;
    w->code.count = 0;
    for (u32 i = scope->first_input; i < scope->end_input; i++)
        map_code(r->map, w->inputs.at[i], &w->code);
    tidy_ranges(&w->code);
    set_outputs(w, w->code.at, w->code.count);
    if (w->tag == DW_TAG_subprogram && w->code.count)
        put_entry_first(&w->code, map_address(r->map, w->inputs.at[scope->first_input].start));
}

/* A scope without code gets the empty range at 0, as it would from a linker. */
void write_extent(struct rewriter *r, const range_vec *ranges, Dwarf_Attribute *old_start, bool is_unit)
{
    struct range first = ranges->count ? ranges->at[0] : (struct range){};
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
        moved = attribute->code == DW_AT_call_pc ? map_insn(r->map, address) : map_return(r->map, address);
    u64 inside = moved - (attribute->code != DW_AT_call_pc);
    set_outputs(w, &(struct range){ inside, inside + 1 }, moved != 0);
    replace_address(r, attribute, moved);
}

static void rewrite_entry_point(struct walker *w, Dwarf_Attribute *attribute)
{
    struct rewriter *r = w->r;
    if (!w->has_code || w->scope.is_gone)
        return;
    u64 address = is_address(attribute->form) ? address_in(r, attribute)
                                              : w->inputs.at[w->scope.first_input].start + constant_of(attribute);
    replace_address(r, attribute, map_insn(r->map, address));
}

static bool may_be_location(unsigned name)
{
    return name == DW_AT_location || name == DW_AT_frame_base || name == DW_AT_string_length ||
           name == DW_AT_return_addr || name == DW_AT_static_link || name == DW_AT_use_location ||
           name == DW_AT_segment || name == DW_AT_vtable_elem_location;
}

/* Whether an offset in such an attribute leads into a section whose contents keep their places. */
static bool names_fixed_table(unsigned name)
{
    return name == DW_AT_macro_info || name == DW_AT_macros || name == DW_AT_GNU_macros ||
           name == DW_AT_str_offsets_base || name == DW_AT_addr_base;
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
    else if (form != DW_FORM_sec_offset || names_fixed_table(name))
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
        struct reader in = read_value(r, attribute);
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
    open_scope(w);

    begin_entry(r, w->tag, has_children);
    if (w->has_code)
        write_extent(r, &w->code, find_attribute(w, DW_AT_low_pc), is_unit_tag(w->tag));
    const Dwarf_Attribute *last_stored = nullptr;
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
    push(&w.scopes, (struct scope){});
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
    free(w.outputs.at);
    free(w.attributes.at);
    free(w.code.at);
}

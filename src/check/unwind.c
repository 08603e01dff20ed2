/* The unwind and exception tables: each instruction has the row that it carried, and meets the same handlers. */
#include "check/checker.h"
#include "elf/debug_sections.h"
#include "unwind/read.h"

#include <dwarf.h>

struct unwinder {
    struct checker *c;
    struct frames frames;
    const struct fde *next; /* The first that has not been read. */
    u64 end;                /* Of the last that has. */
    change_vec rows, regions;
    u32 row, region;   /* Indices in those. */
    u32_vec equal_row; /* By the id of a row that was read, that of the one which it was found to be. */
    bool has_eh_frame, has_debug_frame;
};

static bool same_expression(const struct checker *c, u64 meant, u64 found)
{
    if (!meant || !found)
        return meant == found;
    const struct interned *a = interned(&c->prog->expressions, meant), *b = interned(&c->written.expressions, found);
    return a->size == b->size && memcmp(a->key, b->key, a->size) == 0;
}

static bool same_row(const struct unwinder *u, const struct row *a, const struct row *b)
{
    const struct checker *c = u->c;
    u8 lost_traits = (a->traits ^ b->traits) & ~(u->has_eh_frame ? 0 : TRAIT_FOR_DEBUGGER);
    if (!same_expression(c, a->cfa_expression, b->cfa_expression) ||
        (!a->cfa_expression && (a->cfa_column != b->cfa_column || a->cfa_offset != b->cfa_offset)) ||
        a->args_size != b->args_size || a->return_column != b->return_column || lost_traits ||
        a->is_signed != b->is_signed || a->rule_count != b->rule_count)
        return false;
    for (u32 i = 0; i < a->rule_count; i++) {
        struct rule x = a->rules[i], y = b->rules[i];
        bool is_expression = x.kind == RULE_EXPRESSION || x.kind == RULE_VAL_EXPRESSION;
        if (x.column != y.column || x.kind != y.kind ||
            (is_expression ? !same_expression(c, x.value, y.value) : x.value != y.value))
            return false;
    }
    return true;
}

static u64 found_address(const struct checker *c, target to)
{
    for_each(section, &c->written.elf.sections)
        if (kind_of(to) == TARGET_ORIGIN && section->role == SECTION_CODE &&
            id_of(to) - section->in.sh_offset < section->in.sh_size)
            return section->in.sh_addr + (id_of(to) - section->in.sh_offset);
    const struct place *place = target_place(&c->written, to);
    return place ? c->written.elf.sections.at[place->section].in.sh_addr + place->offset : 0;
}

static bool starts_alike(const u8 *a, size_t a_size, const u8 *b, size_t b_size)
{
    return !MIN(a_size, b_size) || memcmp(a, b, MIN(a_size, b_size)) == 0;
}

/* Each was read only as far as its call sites reach. */
static bool same_actions(const struct checker *c, const struct handler_table *a, const struct handler_table *b)
{
    for (u32 i = 0; i < MIN(a->types.count, b->types.count); i++)
        if (address_of(c->prog, a->types.at[i]) != found_address(c, b->types.at[i]))
            return false;
    return a->has_types == b->has_types && a->types_are_indirect == b->types_are_indirect &&
           starts_alike(a->actions, a->actions_size, b->actions, b->actions_size) &&
           starts_alike(a->specifications, a->specifications_size, b->specifications, b->specifications_size);
}

static bool same_region(const struct checker *c, u32 meant, u32 found, u64 address)
{
    if (!meant || !found)
        return passes_through(c->prog, meant) && passes_through(&c->written, found);
    const struct region *x = &c->prog->regions.at[meant], *y = &c->written.regions.at[found];
    const struct handler_table *a = &c->prog->handler_tables.at[x->table], *b = &c->written.handler_tables.at[y->table];
    return address_of(c->prog, a->personality) == found_address(c, b->personality) &&
           a->is_indirect == b->is_indirect && a->is_opaque == b->is_opaque &&
           address_of(c->prog, a->opaque_lsda) == found_address(c, b->opaque_lsda) && x->is_listed == y->is_listed &&
           intended_address(c, x->pad, address) == found_address(c, y->pad) && x->action == y->action &&
           (!x->action || same_actions(c, a, b));
}

/* Addresses must be asked for in order. Returns false if no FDE covers this one. */
static bool seek(struct unwinder *u, u64 address)
{
    for (; address >= u->end; u->next++) {
        if (u->next == u->frames.fdes.at + u->frames.fdes.count || u->next->start > address)
            return false;
        read_rows(&u->c->written, &u->frames, u->next, &u->rows);
        read_regions(&u->c->written, &u->frames, u->next, &u->regions);
        extend(&u->equal_row, u->c->written.rows.entries.count + 1);
        u->end = u->next->end;
        u->row = u->region = 0;
    }
    return true;
}

/* What holds from `start` on. It is 0 if that changes before `end`. */
static u32 id_for(const change_vec *changes, u32 *index, u64 start, u64 end)
{
    while (*index + 1 < changes->count && changes->at[*index + 1].address <= start)
        ++*index;
    u32 id = changes->at[*index].id;
    for (u32 i = *index + 1; i < changes->count && changes->at[i].address < end; i++)
        if (changes->at[i].id != id)
            return 0;
    return id;
}

static void check_row(struct unwinder *u, u32 meant, u64 start, u64 end)
{
    const struct checker *c = u->c;
    u32 found = end <= u->end ? id_for(&u->rows, &u->row, start, end) : 0;
    if (!found || (u->equal_row.at[found] != meant && !same_row(u, row_of(c->prog, meant), row_of(&c->written, found))))
        fault(c, start, "an instruction has the wrong unwind rules");
    u->equal_row.at[found] = meant;
}

/* A row from .debug_frame is stripped with that section. */
static bool is_written(const struct unwinder *u, u32 row)
{
    return row && (u->has_debug_frame || (u->has_eh_frame && !(row_of(u->c->prog, row)->traits & TRAIT_FOR_DEBUGGER)));
}

static void check_block(struct unwinder *u, const struct block *block)
{
    const struct checker *c = u->c;
    u64 end = block->address;
    for_each_insn(insn, block) {
        const struct form *form = form_of(c->prog, insn);
        u64 start = end;
        end += form->size;
        bool has_row = is_written(u, insn->row);
        if (seek(u, start) != has_row)
            fault(c, start,
                  has_row ? "an instruction has lost its unwind data"
                          : "an instruction has unwind data that is not its own");
        if (!has_row)
            continue;
        check_row(u, insn->row, start, end);
        if ((insn->region || u->regions.at->id) && may_throw(c->prog, form) &&
            !same_region(c, insn->region, id_for(&u->regions, &u->region, start, end), start))
            fault(c, start, "an exception would meet the wrong handler");
    }
}

static bool is_indexed(const struct unwinder *u, const struct fde *fde)
{
    return !(row_of(&u->c->written, u->frames.cies.at[fde->cie].first_row)->traits & TRAIT_FOR_DEBUGGER);
}

/* The unwinder searches this table, and never sees an FDE that it lacks. */
static void check_index(const struct unwinder *u, const Elf64_Phdr *segment)
{
    enum { HEADER_SIZE = 12 };
    const struct checker *c = u->c;
    const struct section *frames = section_with_role(&c->written.elf, SECTION_FRAMES);
    const u8 usual[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4, DW_EH_PE_datarel | DW_EH_PE_sdata4 };
    u64 base = segment->p_vaddr, entry = base + HEADER_SIZE, count = 0;
    for_each(fde, &u->frames.fdes)
        count += is_indexed(u, fde);
    if (memcmp(loaded_bytes(c, base, HEADER_SIZE, 0), usual, sizeof usual) != 0 ||
        base + 4 + sign_extend(loaded_uint(c, base + 4, 4), 32) != frames->in.sh_addr ||
        loaded_uint(c, base + 8, 4) != count)
        fault(c, base, "the index of the unwind data has a wrong header");
    for_each(fde, &u->frames.fdes) {
        if (!is_indexed(u, fde))
            continue;
        u64 record = base + sign_extend(loaded_uint(c, entry + 4, 4), 32);
        u64 record_end = frames->in.sh_addr + (fde->program.end - frames->bytes);
        if (base + sign_extend(loaded_uint(c, entry, 4), 32) != fde->start ||
            record + 4 + loaded_uint(c, record, 4) != record_end)
            fault(c, entry, "the index of the unwind data has a wrong entry");
        entry += 8;
    }
}

void check_unwinding(struct checker *c)
{
    struct unwinder u = { c, .has_eh_frame = section_with_role(&c->written.elf, SECTION_FRAMES),
                          .has_debug_frame = debug_section(&c->written.elf, ".debug_frame") };
    read_frames(&c->written, &u.frames);
    u.next = u.frames.fdes.at;
    for_each_function(function, c->prog) {
        c->function = function;
        for_each_block(block, function)
            if (!block->is_data)
                check_block(&u, block);
    }
    c->function = nullptr;
    const Elf64_Phdr *index = segment_of_type(&c->written.elf, PT_GNU_EH_FRAME);
    if (index && index->p_memsz && u.has_eh_frame && u.frames.fdes.count)
        check_index(&u, index);

    for_each(table, &c->written.handler_tables)
        free(table->types.at);
    free_frames(&u.frames);
    free(u.rows.at);
    free(u.regions.at);
    free(u.equal_row.at);
}

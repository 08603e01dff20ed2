/* Cuts the code into stretches, and writes an FDE for each. A function of the input has its own. Code that we made
 * shares one with its neighbours, which is why an outlined body costs next to nothing here. */
#include "arch.h"
#include "unwind/cfi.h"
#include "unwind/write.h"

enum {
    MOST_SHARED_CHANGES = 64, /* The unwinder reads an FDE from its start, so a shared one must stay short. */
    RESTORE_LOOK_AHEAD = 16,
};

void patch_pointer(struct table_writer *w, struct section *section, u32 offset, u64 address)
{
    i64 distance = address ? (i64)(address - section->address - offset) : 0;
    w->out_of_reach |= !fits_signed(distance, 8 * POINTER_SIZE);
    store_uint(section->output.at + offset, POINTER_SIZE, section->output.big_endian, distance);
}

static void write_pointer(struct table_writer *w, struct section *section, u64 address)
{
    write_uint(&section->output, POINTER_SIZE, 0);
    patch_pointer(w, section, section->output.count - POINTER_SIZE, address);
}

static u32 begin_record(struct buffer *out)
{
    write_uint(out, 4, 0);
    return out->count - 4;
}

static void end_record(struct buffer *out, u32 start)
{
    while (out->count % 4)
        push(out, DW_CFA_nop);
    store_uint(out->at + start, 4, out->big_endian, out->count - start - 4);
}

struct cie_key {
    target personality;
    u8 has_lsda, is_indirect, traits, return_column;
    i32 data_factor;
};

static void write_cie(struct table_writer *w, const struct cie_key *key)
{
    struct buffer *out = &w->frames->output;
    u32 start = begin_record(out);
    write_uint(out, 4, 0);
    push(out, 1); /* Version. */
    push(out, 'z');
    if (key->personality)
        push(out, 'P');
    if (key->has_lsda)
        push(out, 'L');
    push(out, 'R');
    for (int i = 0; TRAIT_LETTERS[i]; i++)
        if (key->traits >> i & 1)
            push(out, TRAIT_LETTERS[i]);
    push(out, '\0');

    write_uleb(out, w->prog->arch->insn_alignment);
    write_sleb(out, key->data_factor);
    push(out, key->return_column);
    write_uleb(out, (key->personality ? 1 + POINTER_SIZE : 0) + key->has_lsda + 1);
    if (key->personality) {
        push(out, POINTER_ENCODING | (key->is_indirect ? DW_EH_PE_indirect : 0));
        write_pointer(w, w->frames, address_of(w->prog, key->personality));
    }
    if (key->has_lsda)
        push(out, POINTER_ENCODING);
    push(out, POINTER_ENCODING);

    static const struct row undefined = { .cfa_expression = UINT32_MAX };
    const struct row *first = w->prog->arch->entry_row;
    write_row_change(out, w->prog, (struct cfi_style){ first, key->data_factor }, &undefined, first);
    end_record(out, start);
}

static u32 cie_offset(struct table_writer *w, const struct cie_key *key)
{
    u32 id = intern(&w->cies, key, sizeof *key);
    if (id > w->cie_offsets.count) {
        push(&w->cie_offsets, w->frames->output.count);
        write_cie(w, key);
    }
    return w->cie_offsets.at[id - 1];
}

static void write_advance(struct buffer *out, u64 units)
{
    if (units >= 0x40) {
        int log_size = fits_unsigned(units, 8) ? 0 : fits_unsigned(units, 16) ? 1 : 2;
        push(out, DW_CFA_advance_loc1 + log_size);
        write_uint(out, 1 << log_size, units);
    } else if (units) {
        push(out, DW_CFA_advance_loc | units);
    }
}

/* The later change that goes back to the row before `change`, if remembering that row is shorter than saying it
 * again, as after an epilogue in mid-function. Unwinders disagree on whether args_size is remembered. */
static const struct change *worth_restoring(const struct program *prog, const struct change *change,
                                            const struct change *end)
{
    enum { ADVANCE_REMEMBER_RESTORE = 3 };
    u32 row = change[-1].id;
    for (const struct change *later = change + 1; later < MIN(end, change + RESTORE_LOOK_AHEAD); later++)
        if (later->id == row)
            return !row_of(prog, row)->args_size && !row_of(prog, later[-1].id)->args_size &&
                           row_change_size(prog, later[-1].id, row) > ADVANCE_REMEMBER_RESTORE
                       ? later
                       : NULL;
    return NULL;
}

static void write_program(struct buffer *out, const struct program *prog, const struct stretch *stretch,
                          i64 data_factor)
{
    struct cfi_style style = { prog->arch->entry_row, data_factor };
    const struct change *first = stretch->rows.at, *end = first + stretch->rows.count, *restore_at = NULL;
    write_row_change(out, prog, style, style.first_row, row_of(prog, first->id));
    for (const struct change *change = first + 1; change < end; change++) {
        write_advance(out, (change->address - change[-1].address) / prog->arch->insn_alignment);
        if (change == restore_at) {
            push(out, DW_CFA_restore_state);
            restore_at = NULL;
            continue;
        }
        if (!restore_at && (restore_at = worth_restoring(prog, change, end)))
            push(out, DW_CFA_remember_state);
        write_row_change(out, prog, style, row_of(prog, change[-1].id), row_of(prog, change->id));
    }
}

static void write_fde(struct table_writer *w, const struct stretch *stretch)
{
    const struct handler_table *table = &w->prog->handler_tables.at[stretch->table];
    const struct row *row = row_of(w->prog, stretch->rows.at->id);
    u64 lsda = write_lsda(w, stretch);
    struct cie_key key = { table->personality, lsda != 0,          table->is_indirect,
                           row->traits,        row->return_column, USUAL_DATA_FACTOR };
    for_each(change, &stretch->rows)
        if (!has_usual_offsets(row_of(w->prog, change->id)))
            key.data_factor = -1;

    struct buffer *out = &w->frames->output;
    u32 cie = cie_offset(w, &key), start = begin_record(out);
    write_uint(out, 4, out->count - cie);
    write_pointer(w, w->frames, stretch->start);
    write_uint(out, POINTER_SIZE, stretch->end - stretch->start);
    write_uleb(out, lsda ? POINTER_SIZE : 0);
    if (lsda)
        write_pointer(w, w->frames, lsda);
    write_program(out, w->prog, stretch, key.data_factor);
    end_record(out, start);
    push(&w->fdes, (struct change){ stretch->start, start });
}

static void end_stretch(struct table_writer *w, struct stretch *stretch)
{
    if (stretch->rows.count)
        write_fde(w, stretch);
    stretch->rows.count = stretch->regions.count = 0;
}

static bool fits_stretch(const struct program *prog, const struct stretch *stretch, const struct insn *insn)
{
    u32 table = prog->regions.at[insn->region].table;
    bool can_list_others = !(table && stretch->table) && !prog->handler_tables.at[table | stretch->table].is_opaque;
    if (!insn->row || (table != stretch->table && !can_list_others))
        return false;
    const struct row *a = row_of(prog, stretch->rows.at->id), *b = row_of(prog, insn->row);
    return a->traits == b->traits && a->return_column == b->return_column;
}

static void note_change(change_vec *changes, u64 address, u32 id)
{
    if (!changes->count || last_of(changes).id != id)
        push(changes, (struct change){ address, id });
}

static void add_insn(struct table_writer *w, struct stretch *stretch, const struct insn *insn, u64 address)
{
    bool is_open = stretch->rows.count;
    if (is_open && last_of(&stretch->rows).id == insn->row && last_of(&stretch->regions).id == insn->region)
        return;
    if (is_open && !fits_stretch(w->prog, stretch, insn))
        end_stretch(w, stretch);
    if (!insn->row)
        return;
    if (!stretch->rows.count) {
        stretch->start = address;
        stretch->table = 0;
    }
    stretch->table |= w->prog->regions.at[insn->region].table;
    note_change(&stretch->rows, address, insn->row);
    note_change(&stretch->regions, address, insn->region);
}

static bool shares_with_next(const struct function *function)
{
    const struct function *next = function->next;
    return function->falls_through || (next && next->section == function->section && is_generated(function) &&
                                       is_generated(next) && !next->falls_through);
}

static void write_stretches(struct table_writer *w)
{
    struct stretch stretch = { 0 };
    for_each_function(function, w->prog) {
        for_each_block(block, function) {
            u64 address = block->address;
            for_each_insn(insn, block) {
                add_insn(w, &stretch, insn, address);
                stretch.end = address += form_of(w->prog, insn)->size;
            }
        }
        if (!shares_with_next(function) || (stretch.rows.count > MOST_SHARED_CHANGES && !function->falls_through))
            end_stretch(w, &stretch);
    }
    free(stretch.rows.at);
    free(stretch.regions.at);
    write_uint(&w->frames->output, 4, 0);
}

static void write_index(struct table_writer *w)
{
    struct buffer *out = &w->index->output;
    write_bytes(out, (u8[]){ 1, POINTER_ENCODING, DW_EH_PE_udata4, DW_EH_PE_datarel | DW_EH_PE_sdata4 }, 4);
    write_pointer(w, w->index, w->frames ? w->frames->address : 0);
    write_uint(out, 4, w->fdes.count);
    for_each(fde, &w->fdes) {
        w->out_of_reach |= !fits_signed((i64)(fde->address - w->index->address), 32);
        write_uint(out, 4, fde->address - w->index->address);
        write_uint(out, 4, w->frames->address + fde->id - w->index->address);
    }
}

static struct section *emptied(struct program *prog, enum section_role role)
{
    struct section *section = section_with_role(&prog->elf, role);
    if (section)
        section->output.count = 0;
    return section;
}

bool write_unwind_tables(struct program *prog)
{
    struct table_writer w = { prog, emptied(prog, SECTION_FRAMES), emptied(prog, SECTION_FRAME_INDEX),
                              .exceptions = emptied(prog, SECTION_EXCEPTIONS) };
    if (w.frames)
        write_stretches(&w);
    if (w.index)
        write_index(&w);

    free_interner(&w.cies);
    free_interner(&w.lsdas);
    free(w.cie_offsets.at);
    free(w.lsda_offsets.at);
    free(w.sites.at);
    free(w.scratch.at);
    free(w.fdes.at);
    return !w.out_of_reach;
}

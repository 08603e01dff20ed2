/* The records of .eh_frame, and their index. */
#include "arch.h"
#include "unwind/write.h"

size_t pointer_size(const struct table_writer *w, const struct section *section)
{
    bool is_wide = section == w->exceptions && is_unlinked(&w->prog->elf) && w->prog->arch->has_wide_type_pointers;
    return is_wide ? 8 : POINTER_SIZE;
}

void patch_pointer(struct table_writer *w, struct section *section, u32 offset, u64 address)
{
    i64 distance = address ? (i64)(address - section->address - offset) : 0;
    w->out_of_reach |= !fits_signed(distance, 8 * POINTER_SIZE);
    size_t size = pointer_size(w, section);
    store_uint(section->output.at + offset, size, section->output.big_endian, distance);
    if (w->prog->keeps_relocations && section != w->index)
        push(&section->words,
             (struct loose_word){ address, .offset = offset, .field = size == 8 ? FIELD_REL64 : FIELD_REL32 });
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

void write_first_row(struct buffer *out, const struct program *prog, i64 data_factor)
{
    static const struct row undefined = { .cfa_expression = UINT32_MAX };
    const struct row *first = prog->arch->entry_row;
    write_row_change(out, prog, (struct cfi_style){ first, data_factor }, &undefined, first);
    write_kept_registers(out, prog);
}

i64 data_factor_for(const struct program *prog, const struct stretch *stretch)
{
    for_each(change, &stretch->rows)
        if (!has_usual_offsets(row_of(prog, change->id)))
            return -1;
    return USUAL_DATA_FACTOR;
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

    write_first_row(out, w->prog, key->data_factor);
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

void write_fde(struct table_writer *w, const struct stretch *stretch)
{
    const struct handler_table *table = &w->prog->handler_tables.at[stretch->table];
    const struct row *row = row_of(w->prog, stretch->rows.at->id);
    if (w->debug_frames)
        write_debug_fde(w, stretch);
    if (w->debug_frames || (row->traits & TRAIT_FOR_DEBUGGER))
        return;
    u64 lsda = write_lsda(w, stretch);
    struct cie_key key = { table->personality, lsda != 0,          table->is_indirect,
                           row->traits,        row->return_column, (i32)data_factor_for(w->prog, stretch) };

    struct buffer *out = &w->frames->output;
    u32 cie = cie_offset(w, &key), start = begin_record(out);
    write_uint(out, 4, out->count - cie);
    write_pointer(w, w->frames, stretch->start);
    write_uint(out, POINTER_SIZE, stretch->end - stretch->start);
    write_uleb(out, lsda ? POINTER_SIZE : 0);
    if (lsda)
        write_pointer(w, w->frames, lsda);
    write_cfi_program(out, w, &stretch->rows, key.data_factor);
    end_record(out, start);
    push(&w->fdes, (struct change){ stretch->start, start });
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
        section->output.count = section->words.count = 0;
    return section;
}

bool write_unwind_tables(struct program *prog)
{
    struct table_writer w = { prog, emptied(prog, SECTION_FRAMES), emptied(prog, SECTION_FRAME_INDEX),
                              .exceptions = emptied(prog, SECTION_EXCEPTIONS) };
    if (w.frames)
        write_stretches(&w);

    /* In an object file, a terminator would hide the records of the files that are linked after it. */
    if (w.frames && !is_unlinked(&prog->elf))
        write_uint(&w.frames->output, 4, 0);
    if (w.index)
        write_index(&w);
    write_sframe(prog);

    free_interner(&w.cies);
    free_interner(&w.lsdas);
    free(w.cie_offsets.at);
    free(w.lsda_offsets.at);
    free(w.sites.at);
    free(w.scratch.at);
    free(w.fdes.at);
    return !w.out_of_reach;
}

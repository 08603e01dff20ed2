/* .debug_frame, where a compiler puts the rows when it is told to make no unwind tables. */
#include "arch.h"
#include "elf/debug_sections.h"
#include "unwind/write.h"

enum { ADDRESS_SIZE = 8 };

struct debug_frames {
    const struct section *section;
    struct buffer out;
    word_vec words;
    bool has_all; /* There is no .eh_frame, so the rows that we made go here too. */
};

static void end_record(struct buffer *out, u32 start)
{
    while (out->count % ADDRESS_SIZE)
        push(out, DW_CFA_nop);
    store_uint(out->at + start, 4, out->big_endian, out->count - start - 4);
}

static u32 cie_offset(struct table_writer *w, const struct row *row, i64 data_factor)
{
    i64 key[] = { row->traits, row->return_column, data_factor };
    u32 id = intern(&w->cies, key, sizeof key);
    if (id <= w->cie_offsets.count)
        return w->cie_offsets.at[id - 1];

    struct buffer *out = &w->debug_frames->out;
    u32 start = out->count;
    push(&w->cie_offsets, start);
    write_uint(out, 4, 0);
    write_uint(out, 4, DW_CIE_ID_32);
    push(out, 1); /* Version. */
    for (int i = 0; TRAIT_LETTERS[i]; i++)
        if (row->traits >> i & 1)
            push(out, TRAIT_LETTERS[i]);
    push(out, '\0');
    write_uleb(out, w->prog->arch->insn_alignment);
    write_sleb(out, data_factor);
    push(out, row->return_column);
    write_first_row(out, w->prog, data_factor);
    end_record(out, start);
    return start;
}

static void write_word(struct table_writer *w, const struct section *into, u8 field, u64 value)
{
    struct debug_frames *frames = w->debug_frames;
    if (w->prog->keeps_relocations)
        push(&frames->words, (struct loose_word){ .offset = frames->out.count, into ? into->index : 0, field });
    write_uint(&frames->out, word_size(field), value);
}

void write_debug_fde(struct table_writer *w, const struct stretch *stretch)
{
    const struct row *row = row_of(w->prog, stretch->rows.at->id);
    if (!w->debug_frames->has_all && !(row->traits & TRAIT_FOR_DEBUGGER))
        return;
    struct buffer *out = &w->debug_frames->out;
    i64 data_factor = data_factor_for(w->prog, stretch);
    u32 cie = cie_offset(w, row, data_factor), start = out->count;
    write_uint(out, 4, 0);
    write_word(w, w->debug_frames->section, FIELD_ABS32, cie);
    write_word(w, nullptr, FIELD_ABS64, stretch->start);
    write_uint(out, ADDRESS_SIZE, stretch->end - stretch->start);
    write_cfi_program(out, w, &stretch->rows, data_factor);
    end_record(out, start);
}

void write_debug_frames(struct program *prog, struct section *section)
{
    struct debug_frames frames = { section, .out.big_endian = prog->elf.big_endian,
                                   .has_all = !section_with_role(&prog->elf, SECTION_FRAMES) };
    struct table_writer w = { prog, .debug_frames = &frames };
    write_stretches(&w);
    set_debug_contents(&prog->elf, section, frames.out, frames.words);
    free_interner(&w.cies);
    free(w.cie_offsets.at);
    free(w.sites.at);
    free(w.scratch.at);
}

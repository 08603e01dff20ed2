/* What the readers and writers of unwind tables share. */
#pragma once

#include "ir/unwind.h"

#include <dwarf.h>

/* The augmentation letter of each frame_trait, lowest bit first. */
#define TRAIT_LETTERS "SBG"

/* How we write every pointer. */
enum { POINTER_ENCODING = DW_EH_PE_pcrel | DW_EH_PE_sdata4, POINTER_SIZE = 4 };

/* 0 for the LEB128 encodings. */
static inline size_t encoded_size(u8 encoding)
{
    static const u8 sizes[8] = {
        [DW_EH_PE_absptr] = 8, [DW_EH_PE_udata2] = 2, [DW_EH_PE_udata4] = 4, [DW_EH_PE_udata8] = 8
    };
    return sizes[encoding & 7];
}

/* What a CIE tells the encoder of opcodes. */
struct cfi_style {
    const struct row *first_row;
    i64 data_factor;
};

enum { USUAL_DATA_FACTOR = -8 };

/* Whether each offset that is stored factored divides by the usual factor. */
bool has_usual_offsets(const struct row *row);

void write_row_change(struct buffer *out, const struct program *prog, struct cfi_style style, const struct row *from,
                      const struct row *to);

/* For a CIE: says that a callee keeps the registers in which callers of shared code hold their return addresses. */
void write_kept_registers(struct buffer *out, const struct program *prog);

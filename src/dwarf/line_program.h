/* Decoding and encoding the program of a line table. */
#pragma once

#include "dwarf/rewriter.h"

enum line_flag { LINE_STATEMENT = 1, LINE_BLOCK = 2, LINE_PROLOGUE_END = 4, LINE_EPILOGUE = 8 };

struct line_row {
    u64 address;
    u32 file, line, column, discriminator;
    u8 flags; /* enum line_flag */
};

struct sequence {
    u32 first, end; /* Rows. */
    struct range code;
};

/* What the header says of the opcodes. */
struct line_style {
    u8 unit, default_flags;
    int line_base, line_range, opcode_base;
    const u8 *operand_counts;
};

struct line_table {
    u8 offset_size;
    struct reader header; /* From the version on. */
    struct line_style style;
    vec(struct line_row) rows;
    vec(struct sequence) sequences;
};

void read_line_table(struct line_table *table, struct reader in);

struct line_writer {
    struct rewriter *r;
    struct line_style style;
    struct line_row last;
    bool in_sequence;
};

void write_line_row(struct line_writer *w, struct line_row row);

/* Does nothing if none is open. */
void end_sequence(struct line_writer *w, u64 address);

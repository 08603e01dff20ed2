/* Encoding .eh_frame, .eh_frame_hdr and .gcc_except_table from the attributes of the instructions. */
#pragma once

#include "unwind/cfi.h"
#include "unwind/read.h"

/* Fills the output of those sections, for the present addresses. Returns false if a pointer is out of reach. */
bool write_unwind_tables(struct program *prog);

/* Gives .debug_frame the rows that .eh_frame does not have. Call it after layout. */
void write_debug_frames(struct program *prog, struct section *section);

/* The rest is for this folder only. */

/* An entry of an LSDA. */
struct call_site {
    u64 start, end, pad;
    u32 action;
    bool follows_gap; /* Something that may throw, and is not listed, lies just before. */
};

/* A stretch of code that gets one FDE. */
struct stretch {
    u64 start, end;
    change_vec rows;
    vec(struct call_site) sites;
    u32 table;   /* Gives the personality. */
    u32 actions; /* The handler table that serves every site; 0 if none has an action. */
    bool ends_in_gap;
};

struct table_writer {
    struct program *prog;
    struct section *frames, *index, *exceptions;
    struct interner cies, lsdas;
    u32_vec cie_offsets, lsda_offsets; /* By id - 1. */
    struct buffer sites, scratch;
    change_vec fdes;  /* The start and the offset of each. */
    vec(u64) entries; /* Of the functions so far, and of their shared parts, in order. */
    bool out_of_reach;

    /* If not null, only .debug_frame is written, and to this. */
    struct debug_frames *debug_frames;
};

/* sframe.c */

void write_sframe(const struct program *prog);

/* stretches.c */

void write_stretches(struct table_writer *w);

/* write_frames.c */

i64 data_factor_for(const struct program *prog, const struct stretch *stretch);
void write_first_row(struct buffer *out, const struct program *prog, i64 data_factor);
void write_fde(struct table_writer *w, const struct stretch *stretch);

size_t pointer_size(const struct table_writer *w, const struct section *section);

/* Stores a pointer in bytes that the section's output already has. */
void patch_pointer(struct table_writer *w, struct section *section, u32 offset, u64 address);

/* write_debug_frames.c */

void write_debug_fde(struct table_writer *w, const struct stretch *stretch);

/* write_program.c */

void write_cfi_program(struct buffer *out, const struct table_writer *w, const change_vec *rows, i64 data_factor);

/* write_regions.c */

/* Whether one of its sites has the landing pad at the address. */
bool lands_at(const struct stretch *stretch, u64 address);

/* Returns the address of the stretch's LSDA, or 0. */
u64 write_lsda(struct table_writer *w, const struct stretch *stretch);
u64 lsda_size(struct table_writer *w, const struct stretch *stretch);

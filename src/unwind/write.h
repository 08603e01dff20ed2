/* Encoding .eh_frame, .eh_frame_hdr and .gcc_except_table from the attributes of the instructions. */
#pragma once

#include "unwind/read.h"

/* Fills the output of those sections, for the present addresses. Returns false if a pointer is out of reach. */
bool write_unwind_tables(struct program *prog);

/* The rest is for this folder only. */

/* A stretch of code that gets one FDE. */
struct stretch {
    u64 start, end;
    u32 table;
    change_vec rows, regions;
};

struct table_writer {
    struct program *prog;
    struct section *frames, *index, *exceptions;
    struct interner cies, lsdas;
    u32_vec cie_offsets, lsda_offsets; /* By id - 1. */
    struct buffer sites, scratch;
    change_vec fdes; /* The start and the offset of each. */
    bool out_of_reach;
};

/* Stores a pointer in bytes that the section's output already has. */
void patch_pointer(struct table_writer *w, struct section *section, u32 offset, u64 address);

/* Returns the address of the stretch's LSDA, or 0. */
u64 write_lsda(struct table_writer *w, const struct stretch *stretch);

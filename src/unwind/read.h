/* Decoding .eh_frame and .gcc_except_table, for the lifter. Whatever cannot be decoded refuses the file. */
#pragma once

#include "ir/unwind.h"

struct cie {
    const struct section *section;
    u32 first_row;
    u64 code_factor;
    i64 data_factor;
    u64 personality;
    u8 personality_encoding, lsda_encoding, pointer_encoding;
    bool has_augmentation;
};

struct fde {
    u64 start, end, lsda; /* Input addresses. */
    u32 cie;
    struct reader program;
};

struct frames {
    vec(struct cie) cies;
    vec(struct fde) fdes;                      /* In order of address. Each covers code, and none overlaps another. */
    u32_vec lsdas;                             /* Sorted offsets in .gcc_except_table. */
    u64 cxx_personality, cxx_personality_word; /* The addresses of C++'s routine and of a word that holds it, or 0. */
};

/* A row or region holds from `address` up to the next change. */
struct change {
    u64 address;
    u32 id;
};

typedef vec(struct change) change_vec;

void read_frames(struct program *prog, struct frames *frames);
void free_frames(struct frames *frames);

/* These replace the contents of `changes`. The first change is at the FDE's start. */
void read_rows(struct program *prog, const struct frames *frames, const struct fde *fde, change_vec *changes);
void read_regions(struct program *prog, const struct frames *frames, const struct fde *fde, change_vec *changes);

/* A pointer in a DW_EH_PE encoding, without its indirection. */
u64 read_pointer(struct reader *in, const struct section *section, u8 encoding);

/* Puts units of code in an order in which fewer of the jumps between them are long. */
#pragma once

#include "support/vec.h"

struct unit {
    u32 size;
    u32 first_row, last_row, first_region, last_region; /* The tables pay for each change between neighbours. */
    bool is_fixed;
};

struct span {
    u32 from, to;               /* Units. */
    u32 from_offset, to_offset; /* Of the jump's end, and of its target. */
    u8 penalty;                 /* Bytes that it costs more when it is long. */
    u8 bonus;                   /* Bytes saved when its target comes next. */
};

struct arrangement {
    vec(struct unit) units;
    vec(struct span) spans;
    u32 reach;
    bool keeps_last;
    u32_vec order; /* The result. The first unit stays first. */
};

/* Returns how many units it moved. Takes time quadratic in the number of units, with a small factor. */
u32 arrange(struct arrangement *arrangement);

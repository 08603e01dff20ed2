/* What the files of this folder share. */
#pragma once

#include "layout/layout.h"

/* A PT_LOAD of the output. */
struct load {
    Elf64_Phdr in;
    u32 first, end;     /* In `sections`. */
    bool is_pinned;     /* Its address was chosen by hand. */
    bool has_own_page;  /* It shares no page of the file with the one before. */
    bool keeps_offsets; /* Its data moves only by whole pages. */
    Elf64_Phdr out;
};

struct plan {
    struct program *prog;
    vec(struct section *) sections; /* In order of address. */
    vec(struct load) loads;
    struct section *first_relro, *last_relro;
    u64 file_end;

    struct function *unplaced; /* While sections are placed, the next function. */
    bool avoids_errata;
};

/* segments.c */

/* If `closes_relro`, the padding before RELRO goes, by moving what follows RELRO to a segment of its own. */
void plan_segments(struct plan *plan, bool closes_relro);
void place_sections(struct plan *plan);
void make_program_headers(const struct plan *plan);

/* unlinked.c */

/* Does for an object file what place_sections() does for a linked one. */
void place_apart(struct plan *plan);
void part_address_pairs(struct program *prog);

/* code.c */

/* Where the block goes if the one before it ends at `cursor`. */
u64 start_of(const struct program *prog, const struct block *block, u64 cursor);

/* Gives addresses to the section's blocks, and returns its size. */
u64 place_code(struct plan *plan, const struct section *section);
void order_functions(struct program *prog);

/* reach.c */

enum reach_result { ALL_IN_REACH, MENDED, BEYOND_REACH };

/* Finds the instructions that do not reach their targets from the present addresses, and mends them. */
enum reach_result mend_reach(struct program *prog);

/* encode.c */

struct spot spot_at(const struct program *prog, u8 *bytes, size_t size, u64 address);
void write_packed_relocs(struct program *prog);

/* Returns false if an address does not fit. */
bool encode_program(struct program *prog);

/* The address map: what each address of the input has become.
 *
 * Build it after layout, from the origins of the instructions. It takes O(n log n) to build, and a query takes
 * O(log n) plus the spans that it meets. No query changes it. Shared code stands for no one place, and is left out. */
#pragma once

#include "ir/ir.h"
#include "support/range.h"

/* Output instructions in a row that each kept its size and its place among the others; or one stand-in, which is
 * any other instruction, such as a call to an outlined body. */
struct span {
    u64 address;
    struct range input; /* All that it stands for. */
    u64 reach;          /* The highest `input.end` up to this span, for searching. */
    const struct function *function;
    u32 size;
    u32 stand_in : 31;         /* An index in the map's list, or 0. */
    bool has_stale_memory : 1; /* A store has run early, or has yet to. */
};

struct stand_in {
    u64 origin;       /* The state before it is the input's before this. */
    u64 site;         /* Whose line it has: the one call that it replaced, or else the origin. */
    u64 return_to;    /* The state during the call is the input's just before this. */
    u8 return_offset; /* From its own start to its return address. */
    bool has_no_line; /* It stands for several instructions, or for none. */
    bool continues;   /* The instruction before it has the same origin. */
    bool stores;      /* What it replaced wrote memory. */
};

struct moved_symbol {
    u64 from, to;
};

struct address_map {
    const struct program *prog;
    vec(struct span) spans; /* In order of input address. */
    vec(struct stand_in) stand_ins;
    vec(struct moved_symbol) symbols; /* Those in code, in order of input address. */
};

/* map_build.c */

void build_address_map(struct address_map *map, const struct program *prog);
void free_address_map(struct address_map *map);

/* map.c */

/* Visits the spans that overlap a range of the input. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define for_each_span(name, map, range) \
    for (const struct span *name = first_span(map, range); name; name = next_span(map, range, name + 1))
/* NOLINTEND(bugprone-macro-parentheses) */

const struct span *first_span(const struct address_map *map, struct range input);
const struct span *next_span(const struct address_map *map, struct range input, const struct span *from);

/* The part of a span that belongs to a range of the input. It may be empty. */
struct range span_share(const struct address_map *map, const struct span *span, struct range input);

/* Adds the ranges of the instructions that come from `input`. */
void map_code(const struct address_map *map, struct range input, range_vec *out);

/* Adds the ranges in which the program has come as far as it had in `input`. */
void map_state(const struct address_map *map, struct range input, bool needs_memory, range_vec *out);

/* These return 0 for what is gone: an instruction; the point to which a call returns; anything with an address. */
u64 map_insn(const struct address_map *map, u64 address);
u64 map_return(const struct address_map *map, u64 address);
u64 map_address(const struct address_map *map, u64 address);

/* Sorts the ranges, and joins those that touch. */
void tidy_ranges(range_vec *ranges);

static inline const struct stand_in *stand_in_of(const struct address_map *map, const struct span *span)
{
    return span->stand_in ? &map->stand_ins.at[span->stand_in] : nullptr;
}

/* map_text.c */

/* These return a memory file with the text of --map. The second is for a file that stays as it is. */
int address_map_text(const struct address_map *map);
int unmoved_map_text(const struct elf_file *elf);

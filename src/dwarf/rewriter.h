/* The working state of the DWARF rewriter.
 *
 * Every entry of the input is written again, in the same order, since an attribute may need a new form: a scope that
 * was one range may now be several, and a location that always held may now need a list. libdw reads the entries. It
 * gives neither the bytes of a location list's expressions nor the sequences of a line table, so we read those. */
#pragma once

#include "dwarf/debug.h"
#include "dwarf/whereabouts/whereabouts.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum { ADDRESS_SIZE = 8 };

/* The sections that we write. */
enum part_name {
    DEBUG_INFO,
    DEBUG_TYPES,
    DEBUG_ABBREV,
    DEBUG_LINE,
    DEBUG_ADDR,
    DEBUG_ARANGES,
    DEBUG_RANGES,
    DEBUG_RNGLISTS,
    DEBUG_LOC,
    DEBUG_LOCLISTS,
    DEBUG_MACRO,
    DEBUG_PARTS,
};

struct part {
    struct section *section; /* Null if the input has none. */
    struct reader in;        /* All of it, uncompressed. */
    struct buffer out;

    /* Only if the output has relocations. */
    struct relocations relocations; /* In order. */
    word_vec words;
};

/* A place in the output that must get the new offset of an entry. */
struct fixup {
    struct part *part;
    u32 at, entry;
    u8 size;
    bool is_leb;
};

typedef vec(struct fixup) fixup_vec;

struct moved_offset {
    u32 from, to;
};

typedef vec(struct moved_offset) moved_vec;

struct unit {
    struct part *part;
    u32 start, new_start, body;
    u32 first_entry;
    u8 version, offset_size;
    u64 base, new_base;                          /* What the addresses in its lists count from. */
    u64 addr_base, rnglists_base, loclists_base; /* What its indexes count from. */
    u32 rnglists_body, loclists_body;            /* In the output; 0 until it has such a list. */
};

/* The entry that is being written, and its unit's abbreviations. */
struct entry_writer {
    u32 start, unit_fixups, section_fixups; /* The counts when it began. */
    struct buffer abbreviation, table;
    struct interner codes;
};

struct rewriter {
    struct program *prog;
    const struct address_map *map;
    struct whereabouts *whereabouts;
    Dwarf *dwarf;
    struct part parts[DEBUG_PARTS];

    struct unit unit;
    struct entry_writer entry;
    moved_vec entries;
    fixup_vec unit_fixups, section_fixups;

    struct interner line_ids; /* Line tables, by input offset. */
    u32_vec line_offsets;     /* By id - 1. */
    range_vec ranges;         /* Scratch. */
};

/* sections.c */

[[noreturn]] void bad_dwarf(const char *what);
void open_parts(struct rewriter *r);
void close_parts(struct rewriter *r);

/* A reader from an offset of the input on. */
struct reader read_from(const struct part *part, u64 offset);

/* Reads an initial length, and returns a reader for what it covers. */
struct reader read_contribution(struct reader *in, u8 *offset_size);

/* Returns where the body begins, which end_contribution() needs to fill in the length. */
u32 begin_contribution(struct part *part, u8 offset_size);
void end_contribution(struct part *part, u32 body, u8 offset_size);

/* Whatever may need a relocation is written with these. The bytes may be patched afterwards. */
void copy_input(struct rewriter *r, struct part *to, const struct part *from, const u8 *bytes, size_t size);
void put_address(struct rewriter *r, struct part *to, u64 address);
void put_offset(struct rewriter *r, struct part *to, enum part_name into, u64 offset);

void patch_uint(struct part *part, u32 at, size_t size, u64 value);
void insert_room(struct part *part, u32 at, u32 size);

/* False for what a linker leaves of a function that it discarded. */
bool is_live_code(const struct rewriter *r, u64 address);

/* units.c */

void rewrite_units(struct rewriter *r);

/* Writes a unit that we make: begin it, write its entries, and end it with the ranges that it covers. */
void begin_unit(struct rewriter *r, u8 version);
void end_unit(struct rewriter *r, const range_vec *ranges);

/* Declare each attribute, and then write its value to the unit's part. */
void begin_entry(struct rewriter *r, unsigned tag, bool has_children);
void declare(struct rewriter *r, unsigned name, unsigned form);
void end_entry(struct rewriter *r);

/* entries.c */

/* Rewrites the entries that `in` holds. Leaves the ranges of the first in `covered`. */
void rewrite_entries(struct rewriter *r, Dwarf_Die *first, struct reader in, range_vec *covered);

/* Writes the attributes that say where a scope's code is. `old_start` may be null. */
void write_extent(struct rewriter *r, const range_vec *ranges, Dwarf_Attribute *old_start, bool is_unit);

/* lists.c */

struct list_reader {
    struct reader in;
    const struct part *part;
    u64 base;
    bool has_expressions, base_is_dead;

    /* The entry that was read last. */
    struct range range;
    struct reader expression;
};

struct list_writer {
    struct part *part;
    bool has_expressions;
    u32 start; /* Its offset. */
    u64 base;
    bool is_begun;
};

/* Reads an entry of .debug_addr, and brings it up to date there. */
u64 indexed_address(struct rewriter *r, u64 index);

struct list_reader open_list(struct rewriter *r, Dwarf_Attribute *attribute, bool has_expressions);
bool next_in_list(struct rewriter *r, struct list_reader *list);

struct list_writer new_list(struct rewriter *r, bool has_expressions);

/* In a location list, the caller writes the expression next. */
void add_to_list(struct rewriter *r, struct list_writer *list, struct range range, size_t expression_size);

/* Makes the list an attribute of the entry being written, unless it is empty. */
void end_list(struct rewriter *r, struct list_writer *list, unsigned attribute);

/* expression.c */

/* What a description of a value relies on. */
struct needs {
    regset regs;
    bool frame_base, frame, memory;
};

/* Returns false if the expression is void. */
bool study_expression(struct rewriter *r, struct reader expression, struct needs *needs);

/* Whether an expression can name one register in place of the other, and keep its size. */
bool can_rename(const struct arch *arch, unsigned from, unsigned to);

/* The copy has the same size. It names the registers that hold the values at `address`, unless that is 0. */
void copy_expression(struct rewriter *r, struct part *to, const struct part *from, struct reader expression,
                     u64 address);

/* lines.c */

/* Returns the new offset of the table, which is rewritten when it is first asked for. */
u32 rewrite_line_table(struct rewriter *r, u64 offset);

/* Writes a table that gives line 0 to the ranges, and returns its offset. */
u32 write_blank_lines(struct rewriter *r, const char *file, const range_vec *ranges);

/* shared.c */

void describe_shared_code(struct rewriter *r);

/* macros.c */

void rewrite_macros(struct rewriter *r);

/* The lifter's working state. All the code is one array of instructions in order of address, named by index.
 * Until the last step, an address in code is a TARGET_ORIGIN. */
#pragma once

#include "arch.h"
#include "lift/lift.h"
#include "unwind/read.h"

enum { NO_INSN = UINT32_MAX, PIECE_STRIDE = 32 };

/* What we have learnt about an instruction. */
enum mark {
    MARK_LABEL = 1 << 0,     /* Something names its address, so a block starts here. */
    MARK_ENTRY = 1 << 1,     /* Control may arrive with any values in the registers. */
    MARK_REACHED = 1 << 2,   /* We take it to be code. */
    MARK_UNUSED = 1 << 3,    /* Code to which we found no path. */
    MARK_SAID_CODE = 1 << 4, /* By a mapping symbol. */
    MARK_SAID_DATA = 1 << 5, /* By a symbol, or by a relocation for a word. */
    MARK_LOADED = 1 << 6,    /* An instruction loads from here. */
    MARK_RELOCATED = 1 << 7,
    MARK_ESCAPES = 1 << 8,      /* Its address is taken or exported. */
    MARK_GOTO_LABEL = 1 << 9,   /* Its address is in an ordinary data section. */
    MARK_PAD = 1 << 10,         /* A landing pad. */
    MARK_DEAD_END = 1 << 11,    /* A call or trap after which control does not go on. */
    MARK_SWITCH_BASE = 1 << 12, /* Takes an address only for a jump table that we know. */
    MARK_TABLE = 1 << 13,       /* Part of such a table. */
    MARK_NO_RETURN = 1 << 14,   /* In a PLT entry for a function that never returns. */
    MARK_TWICE = 1 << 15,       /* In one for a function that returns twice. */
    MARK_FALLEN_INTO = 1 << 16,
    MARK_DATA = 1 << 17, /* Settled: it is copied as it is. */
    MARK_TRAILER = 1 << 18,
};

struct scanned {
    u32 marks : 20, size : 4, field : 8;
};

/* Code from one known start to the next. Pieces that must keep their distance become one rigid function. */
struct piece {
    u32 first, end;   /* Instructions. */
    u32 declared_end; /* Where its symbol or FDE says it ends; padding may follow. */
    u32 glued_until;  /* The last piece that must keep its distance from this one, or 0. */
    struct section *section;
    const char *name, *rigid;
    bool is_code : 1;  /* A function symbol or an FDE says so. */
    bool is_sized : 1; /* One of them says where it ends. */
    bool is_plt : 1;
    bool may_return : 1;
    bool falls_through : 1;
    bool has_tables : 1;
    bool is_kept : 1;
    bool is_part : 1;
    bool grows_stack : 1; /* It goes on past the return that follows its call, on a new stack if need be. */
};

/* An edge that does not fall through, in its destination's list. */
struct edge {
    u32 from, next;
};

/* Code that the linker wrote. A size of 0 reaches to the next function. */
struct stub {
    u64 address, size;
    const char *name;
    bool is_plt;
};

/* A word of data that holds a distance to code. */
struct distance {
    u64 address;
    u64 table; /* The address of the jump table that it is part of, or 0. */
    struct data_ref ref;
    struct place named; /* Its address plus its contents, which may lie outside that section. */
    i64 addend;
    bool has_symbol; /* Its relocation names what it means, and not just the section. */
};

/* A reference from data that moves with an instruction, wherever it points. */
struct anchored {
    u32 ref, insn;
    i64 origin;
};

struct starts {
    u32 mask;  /* A bit for each offset at which an instruction starts. */
    u32 below; /* How many start before these. */
};

struct lifter {
    struct program *prog;
    struct frames frames;
    vec(struct stub) stubs;
    vec(struct piece) pieces;

    insn_vec insns;
    vec(struct scanned) scanned;
    struct starts *starts; /* For each 32 offsets in the file. */
    u32 *nearby_pieces;    /* For each PIECE_STRIDE instructions, the piece that holds the first. */

    /* Words of data, by address, of which some relocation has told us something. */
    struct interner word_ids;
    vec(struct word) words;
    vec(struct distance) distances;
    vec(struct anchored) anchored;

    u32 *last_edge; /* By instruction. */
    vec(struct edge) edges;
    u32_vec indirect_jumps;
    u32 *seen, visit; /* For searches: by instruction, the last one that met it. */

    /* While a switch is matched, a trace looks into what the compiler outlined. These calls have led to definitions. */
    u32_vec *fragment_calls;
};

struct word {
    const char *import; /* The symbol that the loader stores here. */
    target named;       /* What an emitted relocation says it points to. */
    target holds;       /* What it points to once loaded, if no other file has a say. */
    u64 addend;         /* Of the relative relocation that fills it. */
    bool is_dynamic, is_patched, is_slot;
    bool is_retired; /* Nothing will read it, so it need not lead to code. */
};

/* The steps, in order. */
void find_pieces(struct lifter *l);
void read_references(struct lifter *l);

void decode_instructions(struct lifter *l);
void read_unwind_data(struct lifter *l);
void weaken_unused_descriptors(struct lifter *l);
void find_dead_ends(struct lifter *l);
void follow_control(struct lifter *l);
void separate_data(struct lifter *l);
void find_rigid_pieces(struct lifter *l, const string_vec *keep);
void build_functions(struct lifter *l);

/* lifter.c */

/* The instruction that holds an offset of the file. */
static inline u32 insn_at(const struct lifter *l, u32 origin)
{
    struct starts starts = l->starts[origin / 32];
    return starts.below + __builtin_popcount(starts.mask << (31 - origin % 32)) - 1;
}

static inline bool starts_insn(const struct lifter *l, u32 origin)
{
    return l->starts[origin / 32].mask >> origin % 32 & 1;
}

/* NO_INSN unless the target is in code. */
static inline u32 target_insn(const struct lifter *l, target to)
{
    return kind_of(to) == TARGET_ORIGIN ? insn_at(l, id_of(to)) : NO_INSN;
}

struct piece *piece_of(const struct lifter *l, u32 insn);
u64 insn_address(const struct lifter *l, u32 insn);
u64 input_address(const struct lifter *l, target to);
target address_target(struct lifter *l, u64 address);
struct spot insn_spot(const struct lifter *l, const struct section *section, u32 insn);
bool is_filler(const struct lifter *l, u32 insn);

void make_rigid(struct piece *piece, const char *reason);

/* Keeps the distance between two instructions as it is. */
void glue(struct lifter *l, u32 a, u32 b, const char *reason);

/* The same for a piece and the next, if its section has one. */
void glue_to_next(struct lifter *l, struct piece *piece, const char *reason);

/* For an offset that a linker or a loader adds to a symbol, wherever that is. Does nothing outside the code. */
void keep_offset(struct lifter *l, struct place symbol, i64 offset);

/* Does nothing for NO_INSN. */
static inline void mark(struct lifter *l, u32 insn, unsigned marks)
{
    if (insn != NO_INSN)
        l->scanned.at[insn].marks |= marks;
}

static inline bool has_mark(const struct lifter *l, u32 insn, unsigned marks)
{
    return l->scanned.at[insn].marks & marks;
}

static inline const struct form *form_at(const struct lifter *l, u32 insn)
{
    return form_of(l->prog, &l->insns.at[insn]);
}

static inline struct gist gist_at(const struct lifter *l, u32 insn)
{
    return gist_of(l->prog, &l->insns.at[insn]);
}

static inline bool is_unresolved_jump(const struct lifter *l, u32 insn)
{
    return gist_at(l, insn).kind == INSN_JUMP_INDIRECT && has_mark(l, insn, MARK_REACHED) &&
           kind_of(l->insns.at[insn].target) != TARGET_TABLE;
}

static inline const u8 *bytes_at(const struct lifter *l, u32 insn)
{
    return l->prog->elf.image + l->insns.at[insn].origin;
}

/* symbols.c */

bool is_mapping_symbol(const struct program *prog, const char *name);

void place_symbols(struct program *prog);

/* references.c */

struct word *word_at(struct lifter *l, u64 address);
void add_data_ref(struct lifter *l, struct place at, unsigned field, target to);

/* For linker-made code. Ignored where a relocation has already spoken. */
void add_stub_reference(struct lifter *l, u64 address, unsigned field, u64 destination);

/* unlinked.c */

/* `insn` is NO_INSN outside code. Returns false for a word that is now as a linker would have left it. */
bool read_unlinked_reloc(struct lifter *l, const struct section *section, u32 insn, const Elf64_Rela *rela,
                         struct reloc_use use);
void mark_exports(struct lifter *l);
void require_closed_sections(const struct lifter *l);

/* dynamic.c */

void find_dynamic_words(struct lifter *l);
void read_dynamic_references(struct lifter *l);

/* noreturn.c */

/* Says that control goes straight from the instruction to the function that the loader stores in a slot. */
void mark_import(struct lifter *l, u32 insn, u64 slot);
bool may_return_twice(const char *name);
bool never_returns(const struct lifter *l, u32 call);

/* trace.c: what a register holds just before an instruction, on every path to it. */

/* The instruction that set it, looking through moves; of several, which must be equal, any one. Else NO_INSN. */
u32 trace_definition(struct lifter *l, u32 insn, unsigned reg);

/* Whether it always comes straight from memory. */
bool is_loaded_value(struct lifter *l, u32 insn, unsigned reg);

/* The only instruction from which control reaches this one, or NO_INSN. */
u32 sole_predecessor(const struct lifter *l, u32 insn);

/* switch.c */

struct boundaries {
    vec(u64) symbols, references; /* Sorted addresses outside the code. */
    struct interner tables;       /* The addresses at which we have seen jump tables start. */
    bool is_hopeful;              /* What is named and may be such a start is taken for one, and proved later. */
};

void find_boundaries(const struct lifter *l, struct boundaries *boundaries);
void free_boundaries(struct boundaries *boundaries);

/* If there is none, these return UINT64_MAX and 0. */
u64 first_above(const u64 *sorted, u32 count, u64 address);
u64 last_up_to(const u64 *sorted, u32 count, u64 address);

/* Reads the table that an indirect jump uses. Returns false unless its shape and its length are both certain. */
bool read_switch(struct lifter *l, struct boundaries *boundaries, u32 jump, struct switch_shape *shape,
                 struct jump_table *table);

/* owners.c */

void require_own_tables(struct lifter *l);

/* parts.c */

void check_parts(struct lifter *l);

/* distances.c */

void sort_distances(struct lifter *l);
struct distance *distance_at(const struct lifter *l, u64 address);
void settle_distances(struct lifter *l, const struct boundaries *boundaries);

/* The program as passes see it: functions, blocks and instructions, with targets in place of addresses.
 *
 * The order of the lists is the order in memory, and a block falls into the next unless it ends in a terminator.
 * Each instruction carries its own unwind row, exception region and origin, so a pass just moves instructions,
 * and the tables that describe them are made again from what it leaves. */
#pragma once

#include "elf/file.h"
#include "ir/field.h"
#include "ir/form.h"
#include "support/intern.h"

#include <stdio.h>

/* What an address means: a kind in the top two bits, and an id. Equal targets are equal numbers; 0 is none. */
typedef u32 target;

enum target_kind {
    TARGET_BLOCK,
    TARGET_PLACE,
    TARGET_TABLE,  /* The jump table of an indirect jump. */
    TARGET_ORIGIN, /* An offset in the input file. Only the lifter sees these. */
};

enum { TARGET_ID_BITS = 30 };

/* An offset from a block, else from a section, else from address 0. In a section that is rebuilt, an offset
 * past the old end counts from the new end. */
struct place {
    u32 block, section;
    i64 offset;
};

struct insn {
    u32 form;
    target target;
    u32 row;    /* How to unwind from here; 0 if the input could not. */
    u32 region; /* What an exception thrown here meets; 0 if the function has no personality. */
    u32 origin; /* Offset in the input file of the instruction that this is, or stands for. */
};

typedef vec(struct insn) insn_vec;

struct block {
    struct insn *insns;
    struct block *next;
    struct function *function;
    u64 address; /* The input's until layout gives a new one. */
    u32 count, id;
    u32 origin;
    float heat; /* The bytes that it is worth to run one instruction fewer here. */
    u32 node;   /* Kept by analysis/flow.h. */

    u8 alignment;           /* The address stays the same modulo 2^alignment. */
    bool escapes : 1;       /* Code that we cannot see may come here. */
    bool is_label : 1;      /* A computed goto may come here. */
    bool is_pad : 1;        /* The unwinder may come here. */
    bool is_data : 1;       /* Holds no instructions. */
    bool is_dead_end : 1;   /* Ends in a call or trap that does not come back. */
    bool is_shared : 1;     /* Other functions call or jump here, in place of code of their own. */
    bool returns_twice : 1; /* A PLT entry for setjmp or its like. */
};

typedef vec(struct block *) block_vec;

enum function_kind : u8 {
    FUNCTION_INPUT,
    FUNCTION_PLT,      /* A whole section of entries that lead to other files. Rigid. */
    FUNCTION_BODY,     /* The rest of the function before it, split off by `early-exit`. */
    FUNCTION_OUTLINED, /* Made by a pass. */
    FUNCTION_VENEER,   /* Made by layout. */
};

/* How LLVM names the functions that it outlines, and we ours. */
#define OUTLINED_PREFIX "OUTLINED_FUNCTION_"

struct function {
    struct block *first;
    struct function *next;
    struct section *section;
    const char *name;  /* Null unless a symbol of the input names it. */
    const char *label; /* The numbered name that layout gives to one that we made. */
    const char *rigid; /* Why it may only move as one piece; null if it is understood. */
    u64 end;           /* Address after its last byte, kept like a block's. */

    /* For the debug information: registers of which a definition has moved to another block. A pass need not say what
     * it deletes, renames or reorders within a block. */
    regset disturbed;

    u32 id;
    u32 input_size;
    u32 frame_size; /* For a shared prologue: how much lower it leaves the stack pointer of its caller. */
    enum function_kind kind;
    bool falls_through;   /* Runs on into `next`, which must stay next. */
    bool has_tables;      /* A narrow jump table measures distances inside it, so no stretch of it may grow. */
    bool is_kept;         /* Named by --keep: rigid, and never removed. */
    bool is_part;         /* A cold part, say. It may start inside the frame of the function that it came from. */
    bool is_merged;       /* The body that `merge` gave several functions. It is whole, as they were. */
    bool stores_argument; /* In its caller's frame, as for a tail call. Noted before the store can be outlined. */

    bool may_need_alignment; /* See analysis/stack_alignment.h. */
};

/* Entry i holds (targets[i] - base) >> shift. The labels of a computed goto are a table of width 0, which is
 * stored nowhere, and whose jumps may also leave the function. A jump that has a field holds `at` in it. */
struct jump_table {
    struct place at;
    target base;
    u8 width, shift;
    bool is_signed;
    vec(target) targets;
};

/* An address held in data. */
struct data_ref {
    struct place at;
    target target;
    u16 holder; /* The section in which the running program finds it: not at's own if the loader copies it. */
    u8 field;
    bool is_addend; /* Of a dynamic relocation: it counts from the symbol that this names. */
};

/* A GOT slot whose contents no other file can change. */
struct known_slot {
    target slot, holds;
};

/* Code that stands for no one place in the input: a function that we made, or part of one that others run too. */
struct shared_code {
    const struct block *first;
    u64 end;
    const char *label;
};

struct symbol_place {
    struct place at;
    u32 new_index;     /* In the output; 0 if it is not there. */
    u32 end_block;     /* A symbol in code ends where this starts; if 0, with its function. */
    target descriptor; /* If not 0, the symbol's value: data that leads to the code at `at`. */
    bool is_dropped;
};

/* A word of an unused descriptor. It holds the address of a symbol's code, or 0 once that is gone. */
struct symbol_ref {
    struct place at;
    u32 symbol;
};

struct program {
    struct elf_file elf;
    const struct arch *arch;
    struct arena arena, block_arena, function_arena; /* Apart, so that walking a list reads memory in order. */

    struct function *functions;
    u32 function_count;         /* Ids are below this. */
    vec(struct block *) blocks; /* By id, from 1. */
    vec(struct form) forms;     /* By id, from 1. */
    vec(struct gist) gists;     /* Likewise. */
    u32_vec form_hashes;
    struct interner form_ids, places;
    u32_vec place_blocks; /* The `block` of each place, close together. */
    vec(struct jump_table) tables;

    /* Everything outside the code that holds an address. */
    vec(struct data_ref) data_refs;
    vec(struct place) packed_relocs;    /* The words that RELR relocates, in order. */
    vec(struct known_slot) known_slots; /* In order of `slot`. */
    struct symbol_place *symtab, *dynsym;
    target entry, anchor;
    u32 anchor_alignment;              /* If it needs more than its section has. */
    const struct section *descriptors; /* Where pointers to functions point, if not at their code. */
    vec(struct symbol_ref) symbol_refs;

    /* See unwind.h. */
    struct interner rows, expressions;
    vec(regset) row_needs;
    vec(struct region) regions;
    vec(struct handler_table) handler_tables;

    vec(struct shared_code) shared; /* In order. Listed after layout. */

    bool keeps_relocations; /* The output has static relocations. */

    struct history *history; /* Null unless it is needed. */

    struct insn *lifted;   /* Where the input's blocks keep their instructions. */
    bool guards_branches;  /* The CPU checks that indirect branches reach landing pads. */
    bool signs_returns;    /* Some functions protect their return address, so we never store one bare. */
    bool is_unchecked;     /* --no-check */
    bool has_swift;        /* Which passes `self` and errors in preserved registers. */
    bool has_slot_offsets; /* An address is counted from a GOT slot, so the GOT moves whole. */
    u64 branch_reach;      /* How far a call or jump can go. */
};

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define for_each_function(name, prog) for (struct function *name = (prog)->functions; name; name = name->next)
#define for_each_block(name, function) for (struct block *name = (function)->first; name; name = name->next)
#define for_each_insn(name, block) \
    for (struct insn *name = (block)->insns; name < (block)->insns + (block)->count; name++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline target make_target(enum target_kind kind, u32 id)
{
    return (u32)kind << TARGET_ID_BITS | id;
}

static inline enum target_kind kind_of(target to)
{
    return to >> TARGET_ID_BITS;
}

static inline u32 id_of(target to)
{
    return bits(to, TARGET_ID_BITS - 1, 0);
}

/* Null unless the target is the start of a block. */
static inline struct block *target_block(const struct program *prog, target to)
{
    return kind_of(to) == TARGET_BLOCK ? prog->blocks.at[to] : nullptr;
}

static inline struct jump_table *target_table(const struct program *prog, target to)
{
    return kind_of(to) == TARGET_TABLE ? &prog->tables.at[id_of(to)] : nullptr;
}

static inline const struct place *target_place(const struct program *prog, target to)
{
    return kind_of(to) == TARGET_PLACE ? interned(&prog->places, id_of(to))->key : nullptr;
}

/* Valid until the next new form. */
static inline const struct form *form_of(const struct program *prog, const struct insn *insn)
{
    return &prog->forms.at[insn->form];
}

static inline struct gist gist_of(const struct program *prog, const struct insn *insn)
{
    return prog->gists.at[insn->form];
}

/* Threads add forms and rows in no fixed order, so a pass that sorts or hashes them uses this, never their ids. */
static inline u32 form_hash(const struct program *prog, u32 form)
{
    return prog->form_hashes.at[form];
}

/* Work that branches on each form waits for each cache miss in turn, unless this has asked for them all before. */
static inline void prefetch_forms(const struct program *prog, const struct block *block)
{
    for_each_insn(insn, block)
        __builtin_prefetch(form_of(prog, insn));
}

/* The same for a whole function. */
static inline void prefetch_function(const struct program *prog, const struct function *function)
{
    for_each_block(block, function)
        prefetch_forms(prog, block);
}

static inline struct insn *last_insn(const struct block *block)
{
    return block->count ? &block->insns[block->count - 1] : nullptr;
}

/* The table through which the block jumps at its end, or null. */
static inline struct jump_table *table_of(const struct program *prog, const struct block *block)
{
    return block->count ? target_table(prog, last_insn(block)->target) : nullptr;
}

/* A lead-in sets a register from the block's own address, which callers from other files bring in a register. */
static inline bool starts_with_lead_in(const struct program *prog, const struct block *block)
{
    const struct form *form = block->count ? form_of(prog, block->insns) : nullptr;
    return form && form->kind == INSN_PLAIN && form->field && (form->flags & FORM_PINNED);
}

static inline bool is_generated(const struct function *function)
{
    return function->kind == FUNCTION_OUTLINED || function->kind == FUNCTION_VENEER;
}

/* Whether its code stands for no one place in the input. A part that was split off a function has a name. */
static inline bool is_shared(const struct function *function)
{
    return is_generated(function) && !function->name;
}

/* Whether nothing should come between them. */
static inline bool is_tied_to_next(const struct function *function)
{
    return function->falls_through || (function->next && function->next->kind == FUNCTION_BODY);
}

/* ir.c: making and asking. */

void init_program(struct program *prog);

/* Clears the field, so `bytes` may hold any address. */
u32 intern_form(struct program *prog, const u8 *bytes, size_t size, unsigned field);
u32 intern_data(struct program *prog, const u8 *bytes, size_t size);
target place_target(struct program *prog, struct place place);

/* For the lifter: what an address in the input means, when its section is not known, and when it is. */
struct place input_place(const struct program *prog, u64 address);
target input_target(struct program *prog, struct place place);

/* The same, but 0 outside the code. */
target origin_target(const struct program *prog, struct place place);

/* The caller links it into the list. */
struct function *new_function(struct program *prog, struct section *section, enum function_kind kind);

/* An empty block after `previous`, or at the front of the function if that is null. */
struct block *new_block(struct program *prog, struct function *function, struct block *previous);

/* The id of the block in which a target lies, or 0. It costs fewer cache misses than the block. */
static inline u32 id_holding(const struct program *prog, target to)
{
    return kind_of(to) == TARGET_PLACE ? prog->place_blocks.at[id_of(to)] : kind_of(to) == TARGET_BLOCK ? to : 0;
}

static inline struct block *block_holding(const struct program *prog, target to)
{
    return prog->blocks.at[id_holding(prog, to)];
}

struct block *last_block(const struct function *function);

/* The block that control reaches by running off the end of this one, or null. */
static inline struct block *fall_through(const struct program *prog, const struct block *block)
{
    if (block->is_dead_end || block->is_data || (block->count && gist_of(prog, last_insn(block)).is_terminator))
        return nullptr;
    if (block->next)
        return block->next;
    return block->function->falls_through ? block->function->next->first : nullptr;
}

/* Where things are now: in the input until layout runs, and then in the output. */
u64 place_address(const struct program *prog, struct place place);
u64 address_of(const struct program *prog, target to);

/* What a GOT slot is known to hold, or 0. */
target slot_contents(const struct program *prog, target slot);

/* A bitset, by id, of the blocks that are still in a function of the program. */
u64 *find_placed_blocks(const struct program *prog);

/* By section: its last function, or null. */
struct function **find_last_functions(const struct program *prog);

i64 size_of_insns(const struct program *prog, const struct insn *insns, u32 count);
u64 block_size(const struct program *prog, const struct block *block);
u64 function_size(const struct program *prog, const struct function *function);
u64 code_size(const struct program *prog);

/* edit.c: changing. */

/* Collects instructions, giving each the attributes of `model`. */
struct emitter {
    struct program *prog;
    struct insn model;
    insn_vec insns;
};

void emit(struct emitter *out, u32 form, target to);
u64 emitted_size(const struct emitter *out);

/* Replaces `count` instructions, from `index` on, with those emitted, and empties the emitter. */
void splice(struct block *block, u32 index, u32 count, struct emitter *replacement);

/* Moves an instruction that cannot throw to an earlier index. */
void move_insn(struct block *block, u32 from, u32 to);

/* Returns the new block, which starts with instruction `index`. */
struct block *split_block(struct program *prog, struct block *block, u32 index);

/* The block that starts with an instruction of `block`, or of one that was split from it. */
struct block *block_starting_at(struct program *prog, struct block *block, const struct insn *insn);

/* A function of one block that takes the emitted instructions. The caller links it into the list. */
struct function *function_from(struct emitter *code, struct section *section, enum function_kind kind);

/* Links `function` in at the first point after `previous` that nothing falls through. */
void insert_function(struct function *previous, struct function *function);

/* print.c and verify.c */

void print_program(const struct program *prog, FILE *out);

/* Aborts, naming the step before, if the program breaks a rule of the IR. */
void verify_program(const struct program *prog, const char *after);

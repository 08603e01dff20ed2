/* Unwind rows and exception regions: what .eh_frame and .gcc_except_table say about one instruction. */
#pragma once

#include "arch.h"

enum rule_kind {
    RULE_SAME, /* Never stored: a column without a rule is unchanged. */
    RULE_UNDEFINED,
    RULE_OFFSET,
    RULE_VAL_OFFSET,
    RULE_REGISTER,
    RULE_EXPRESSION, /* The value is an id in `expressions`. */
    RULE_VAL_EXPRESSION,
};

struct rule {
    u32 column, kind;
    i64 value;
};

/* What only a CIE can say. The last marks a row from .debug_frame, which the running program cannot see. */
enum frame_trait { TRAIT_SIGNAL = 1, TRAIT_B_KEY = 2, TRAIT_TAGGED_STACK = 4, TRAIT_FOR_DEBUGGER = 8 };

enum { MAX_RULES = 160 };

/* An interned row ends with its last rule, so copy one with copy_row(). */
struct row {
    i64 cfa_offset;
    u32 cfa_column;
    u32 cfa_expression; /* If not 0, used in place of column and offset. */
    u32 args_size;
    u32 return_column;
    u8 traits;    /* enum frame_trait */
    u8 is_signed; /* The return address carries a signature. */
    u16 unused;
    u32 rule_count;
    struct rule rules[MAX_RULES]; /* In order of column. */
};

/* A function's personality routine and the parts of its LSDA that do not depend on code addresses. */
struct handler_table {
    target personality;
    bool is_indirect; /* `personality` is a word that holds the routine's address. */

    /* An LSDA may say where its landing pads count from. compiler-rt's routine for C ignores that, and Rust's has
     * misread it, so we count on it only in C++. */
    bool heeds_pad_base;

    bool is_opaque; /* We cannot read the LSDA, so it and the function stay as they are. */
    target opaque_lsda;

    const u8 *actions, *specifications; /* In the input. */
    u32 actions_size, specifications_size;
    vec(target) types; /* 0 catches everything. */
    bool has_types, types_are_indirect;
};

struct region {
    u32 table;
    u32 action; /* One more than an offset in the action table; 0 for a cleanup. */
    target pad;
    u32 is_listed; /* C++ terminates if an exception comes from an instruction that its table does not list. */
};

static inline const struct row *row_of(const struct program *prog, u32 id)
{
    return interned(&prog->rows, id)->key;
}

/* Like form_hash(). */
static inline u32 row_hash(const struct program *prog, u32 id)
{
    return id ? interned(&prog->rows, id)->hash : 0;
}

void copy_row(struct row *to, const struct row *from);
u32 intern_row(struct program *prog, const struct row *row);
struct rule rule_of(const struct row *row, u32 column);

/* Returns false if the row is full. */
bool set_rule(struct row *row, u32 column, enum rule_kind kind, i64 value);

/* The row at the first instruction of any ordinary function. */
u32 entry_row(struct program *prog);

/* Whether the stack pointer is where it was on entry. */
static inline bool is_frameless(const struct program *prog, u32 row)
{
    const struct row *entry = prog->arch->entry_row, *here = row_of(prog, row);
    return !here->cfa_expression && here->cfa_column == entry->cfa_column && here->cfa_offset == entry->cfa_offset;
}

/* The registers that the unwinder reads at an instruction. */
static inline regset unwinder_needs(const struct program *prog, const struct insn *insn)
{
    return prog->row_needs.at[insn->row];
}

/* 0 if there is none. */
static inline u32 landing_pad_id(const struct program *prog, const struct insn *insn)
{
    target pad = insn->region ? prog->regions.at[insn->region].pad : 0;
    return kind_of(pad) == TARGET_BLOCK ? pad : 0;
}

static inline struct block *landing_pad(const struct program *prog, const struct insn *insn)
{
    return prog->blocks.at[landing_pad_id(prog, insn)];
}

/* Whether an exception goes straight on to the caller. */
static inline bool passes_through(const struct program *prog, u32 region)
{
    return !region || (prog->regions.at[region].is_listed && !prog->regions.at[region].pad);
}

/* Whether an exception meets the same in two regions of one function. */
static inline bool same_handling(const struct program *prog, u32 a, u32 b)
{
    const struct region *x = &prog->regions.at[a], *y = &prog->regions.at[b];
    return x->table == y->table && x->is_listed == y->is_listed && x->pad == y->pad && x->action == y->action;
}

/* Whether an exception can start at the instruction: from a callee, or from the handler of a signal it raises. */
static inline bool may_throw(const struct program *prog, const struct form *form)
{
    /* A store to the stack may be the first touch of a guard page. A load from it comes later. */
    bool loads_elsewhere = (form->flags & FORM_LOADS) && form->base != prog->arch->stack_pointer;
    return loads_elsewhere || (form->flags & (FORM_STORES | FORM_EFFECT)) || is_call(form) || form->kind == INSN_TRAP;
}

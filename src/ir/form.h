/* A form is an instruction's encoding with its address field zeroed, and what that encoding does.
 * Forms are interned, so a back end describes each distinct one only once. */
#pragma once

#include "ir/regset.h"

enum { MAX_INSN_SIZE = 15 };

enum insn_kind : u8 {
    INSN_PLAIN, /* Control goes on to the next instruction. */
    INSN_NOP,   /* Does nothing at all, and means nothing to anyone. */
    INSN_CALL,
    INSN_CALL_INDIRECT,
    INSN_JUMP,
    INSN_JUMP_INDIRECT,
    INSN_RETURN,
    INSN_TRAP,    /* Raises a signal; a handler or a debugger may resume after it. */
    INSN_INVALID, /* Not an instruction, or one that sends control we cannot tell where. */
    INSN_DATA,
};

enum form_flag {
    FORM_CONDITIONAL = 1 << 0, /* A call, jump or return that may instead go on to the next instruction. */
    FORM_LOADS = 1 << 1,
    FORM_STORES = 1 << 2,
    FORM_EFFECT = 1 << 3,  /* Does more than its registers and plain memory access show: it orders memory, may
                              trap, or uses a system register or the floating-point mode or status. */
    FORM_PINNED = 1 << 4,  /* Means something by its place, as a landing pad does: never moved, shared or deleted. */
    FORM_UNKNOWN = 1 << 5, /* Goes on to the next instruction, and may do anything else. Also pinned. */
    FORM_SYSCALL = 1 << 6,
    FORM_RESERVES = 1 << 7,     /* Opens a load-linked, store-conditional sequence. */
    FORM_RELEASES = 1 << 8,     /* Closes one. */
    FORM_SIGNS_RETURN = 1 << 9, /* Protects the return address before it is stored. */
    FORM_ADDS = 1 << 10,        /* Does only `dest = base + offset`, on whole registers. A move has offset 0. */
    FORM_INDEXED = 1 << 11,     /* The address accessed is `base` plus something other than `offset`. */
    LAST_FORM_FLAG = FORM_INDEXED,
};

struct form {
    /* `writes` holds every register that may change. One that changes only in part, or only sometimes, is in
     * `reads` too. For a call, both leave out what the callee does. */
    regset reads, writes;

    u8 bytes[MAX_INSN_SIZE]; /* In the file's byte order. */
    u8 size;
    u8 field; /* Where the instruction's target goes; FIELD_NONE if it has none. */

    enum insn_kind kind;
    u16 flags; /* enum form_flag */

    /* A load or store accesses `width` bytes at `base + offset`, and then adds `step` to `base`.
     * An indirect call or jump, or a return, goes to the address in `base`. */
    u8 base;  /* NO_REG if there is none. */
    u8 dest;  /* The one general register that receives the result, or NO_REG. */
    u8 width; /* 0 if not known. */
    i32 offset, step;
};

/* What a sweep over the whole program most often asks of a form. Sixteen fit in a cache line, where one form does. */
struct gist {
    u32 size : 4, kind : 4, field : 8, flags : 12;
    u32 is_terminator : 1, is_call : 1, may_throw : 1, moves_stack : 1;
};

static_assert(LAST_FORM_FLAG < 1 << 12, "a gist holds them all");

/* Whether control never goes on to the next instruction. */
static inline bool is_terminator(const struct form *form)
{
    return (form->kind == INSN_JUMP || form->kind == INSN_JUMP_INDIRECT || form->kind == INSN_RETURN) &&
           !(form->flags & FORM_CONDITIONAL);
}

static inline bool is_call(const struct form *form)
{
    return form->kind == INSN_CALL || form->kind == INSN_CALL_INDIRECT;
}

static inline bool is_branch_kind(enum insn_kind kind)
{
    return kind == INSN_JUMP || kind == INSN_JUMP_INDIRECT || kind == INSN_RETURN;
}

static inline bool ends_block(const struct form *form)
{
    return is_branch_kind(form->kind);
}

static inline bool is_move(const struct form *form)
{
    return (form->flags & FORM_ADDS) && !form->offset;
}

/* Whether it does nothing but let an indirect branch arrive, on a CPU that checks. */
static inline bool is_landing(const struct form *form)
{
    return form->kind == INSN_PLAIN && form->flags == FORM_PINNED && !any_reg(form->reads | form->writes);
}

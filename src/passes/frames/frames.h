/* What the files of the `frames` pass share. frames.c tells the whole story. */
#pragma once

#include "analysis/effects.h"
#include "analysis/flow.h"
#include "arch.h"
#include "frame_hooks.h"
#include "passes/pass.h"
#include "semantics.h"

enum { SLOT_SIZE = 8, MOST_SLOTS = 24, MOST_ARGUMENTS = 8, LONGEST_PART = 64, UNVISITED = -1 };

/* Depths are in bytes below the stack pointer's value on entry. */
struct slot {
    i32 depth;
    u8 reg;
};

/* A prologue or an epilogue, among which the compiler may have scheduled other instructions. */
struct part {
    struct block *block;
    u32 first, count;
    u64 is_ours; /* A bit for each instruction. */
    i32 depth;   /* Of the stack pointer, on the side of the function's body. */
    u32 pushed;  /* In a standard prologue, how many instructions it takes to save the link register. */
};

/* The registers that a function saves, from the lowest address up. */
struct shape {
    struct slot slots[MOST_SLOTS];
    u32 count;
    i32 pointer_depth; /* The frame pointer, if there is one, points at its own slot. */
    bool has_pointer;
};

struct frame {
    struct program *prog;
    struct function *function;
    struct flow flow;
    vec(i32) depths; /* At the start of each node: 0 where there is no frame. */

    struct shape shape;
    regset saved;
    regset used;              /* By the body. */
    regset reserved;          /* By the program, as global variables. */
    u8 homes[MOST_ARGUMENTS]; /* The saved register that belongs to each argument, or NO_REG. */
    struct part prologue;
    vec(struct part) epilogues;
    u32_vec epilogue_ids; /* By node, from 1. */

    u32 used_slots;          /* A bit for each slot from the lowest up, free ones too, that the body has a use for. */
    bool reads_link;         /* The body reads the link register. */
    bool uses_stack_outside; /* Before the prologue or after an epilogue. */
    bool lends_registers;    /* A callee may read or write the saved registers. */
};

static inline i32 lowest_depth(const struct shape *shape)
{
    return shape->slots[0].depth;
}

/* The saved registers that the body may use for anything. */
static inline regset free_registers(const struct frame *frame)
{
    const struct arch *arch = frame->prog->arch;
    bool keeps_pointer = frame->shape.has_pointer || !arch->call_depth;
    return frame->saved & arch->semantics->general & ~reg_bit(keeps_pointer ? arch->semantics->frame_pointer : NO_REG);
}

/* Null if the block has none. */
struct part *epilogue_in(const struct frame *frame, const struct block *block);

/* borrowed.c */

/* By block: the preserved registers that code from there on uses without saving them first. */
regset *find_borrowed_registers(const struct program *prog);

/* recognize.c */

/* The registers that the form copies whole to or from the stack; `regs` lists them in order of address. */
regset stack_moves(const struct arch *arch, const struct form *form, u8 regs[MAX_MOVED], unsigned *count);

/* Returns false unless every use of the stack pointer in the function is understood. */
bool recognize_frame(struct frame *frame, struct function *function, const u64 *entries, const regset *borrowed);

/* shape.c: the instructions and unwind rows of a shape. Those that emit return false if the CPU has no way to. */

u32 column_of(const struct arch *arch, unsigned reg);

/* The row in which the first `count` slots are saved, and the frame is found `depth` above a register. */
u32 shape_row(struct program *prog, const struct shape *shape, u32 count, unsigned base, i32 depth, u32 model);

/* How many slots the instruction that starts at slot `first` takes care of. */
u32 slots_together(const struct program *prog, const struct shape *shape, u32 first);
bool emit_slots(struct emitter *out, const struct shape *shape, u32 first, unsigned base, bool is_store);
bool emit_add(struct emitter *out, unsigned to, unsigned from, i64 amount);

/* Makes room for the slots, and saves those that hold the link register. */
bool emit_push(struct emitter *out, const struct shape *shape);

/* A whole epilogue. Its rows may leave out that a register is back, since its slot stays true. */
bool emit_restores(struct emitter *out, const struct shape *shape, i32 locals, bool has_exact_rows);

/* rebuild.c */

/* The one of home_registers() that belongs to an argument. */
unsigned home_of_argument(const struct arch *arch, u32 argument);

/* Rewrites the frame in the standard form. Returns false, changing nothing, if that would be longer. */
bool rebuild_frame(struct pass_run *run, struct frame *frame);

/* routines.c */

/* A prologue or an epilogue in the standard form. Sets of arguments have a bit for each. */
struct standard_part {
    struct block *block;
    struct shape shape;
    u32 first, count; /* For a prologue, what follows the push. */
    i32 locals;       /* Bytes below the slots. */
    u32 copied;       /* The arguments that the next instructions copy to their homes. */
    bool may_copy;    /* The other homes hold nothing yet. */
    u32 routine, variant, routine_copies;
};

typedef vec(struct standard_part) standard_vec;

void share_parts(struct pass_run *run, standard_vec *prologues, standard_vec *epilogues);

/* pushed.c and pushed_routines.c do the work of those two where a call pushes its return address. */

/* A row of pushes, then perhaps an instruction that makes room for locals, and then copies. */
struct pushed_part {
    struct block *block;
    u32 first, count, copied;
    struct routine_key {
        u32 section, row, room;
        u8 regs[MOST_ARGUMENTS], homes[MOST_ARGUMENTS]; /* The first are in the order of their pushes. */
        u8 count, has_pointer;
        u8 may_copy, exact_copies; /* Unless the other homes hold nothing yet, a routine copies just these. */
    } key;
    u32 routine;
};

typedef vec(struct pushed_part) pushed_vec;

struct webs;

/* A frame pointer that the function does not save becomes an ordinary register only if `frees_pointer`. */
void rebuild_pushed_frame(struct pass_run *run, struct frame *frame, struct webs *webs, bool frees_pointer,
                          pushed_vec *parts);
bool mostly_omits_frame_pointer(const struct program *prog);
void share_pushed_parts(struct pass_run *run, pushed_vec *parts);

/* What the parts of Power's `frames` pass share. frames.c tells the whole story. */
#pragma once

#include "analysis/graph.h"
#include "passes/pass.h"
#include "ppc64/words.h"

enum { FIRST_SAVED = 14, MOST_ARGUMENTS = 8, LONGEST_PROLOGUE = 64, NOT_A_ROUTINE = -1 };
enum { INSN_SIZE = 4, FIRST_ARGUMENT = 3, MOST_SAVED = 32 - FIRST_SAVED };

/* Sets of registers have a bit for each. LR takes r0's, through which it is saved. */
enum { LINK_BIT = 1 };

/* What holds just before an instruction. */
struct frame_state {
    i32 depth;
    u32 saved; /* Those whose value on entry is now only in their slot. */
    u32 unset; /* Those of them that may not have been written since. */
    bool is_known;
};

struct frame {
    struct function *function;
    i32 size;
    u32 count; /* It saves so many registers, from r31 down. */

    /* The prologue, among which the compiler may have scheduled other instructions. */
    struct block *block;
    u32 first, length;
    u64 is_ours, is_early; /* A bit for each instruction. The early ones run before there is a frame. */
    bool calls_routine;
};

struct frame_survey {
    struct program *prog;
    u64 *entries;
    u32 *borrowed;              /* See find_borrowed(). */
    struct frame_state *states; /* By block. */
    block_vec work, exits;
};

struct candidate {
    struct frame frame;
    u32 copied;                /* A bit for each argument that the prologue could copy. */
    u8 copies[MOST_ARGUMENTS]; /* The instruction that does, from the prologue's first. */
    bool keeps_prologue;
};

/* A size of 0 leaves the frame to the caller. */
struct routine_key {
    u32 section, count, copied;
    i32 size;
    u32 restores;
};

struct routine {
    float gain;
    struct block *entry;
};

struct sharer {
    struct pass_run *run;
    struct program *prog;
    struct frame_survey survey;
    vec(struct candidate) candidates;
    u32 copied[MOST_SAVED + 1]; /* By count: what the routines copy. */
    struct interner routine_ids;
    vec(struct routine) routines;
    struct function **last_in_section;
    struct emitter out;
};

static inline unsigned home_of(u32 argument)
{
    return 31 - argument;
}

static inline bool is_in_prologue(const struct frame *frame, u32 index)
{
    return index < frame->length && (frame->is_ours >> index & 1);
}

static inline u32 general_bits(regset regs)
{
    return (u32)regs[0];
}

static inline u32 pool_of(u32 count)
{
    return count ? UINT32_MAX << (32 - count) : 0;
}

/* From the stack pointer on entry. */
static inline i32 slot_of(unsigned reg)
{
    return reg ? -8 * (32 - (i32)reg) : LINK_SLOT;
}

/* borrowed.c */

/* By block: the saved registers that code which is called there uses as its caller left them. */
u32 *find_borrowed(const struct program *prog);

/* recognize.c */

/* The register that a form copies to or from its own slot, at a depth of the stack; or NO_REG. */
unsigned slot_register(const struct form *form, enum opcode opcode, i32 depth);

/* How many registers the linker's routine at `block` saves or restores, with LR; or NOT_A_ROUTINE. */
int routine_count(const struct program *prog, const struct block *block, enum opcode opcode);

/* Whether an instruction outside the frame would do inside it too: it has no use for r1, but to save or restore CR. */
bool can_enter_frame(const struct form *form);

struct frame_survey begin_survey(struct program *prog);
void end_survey(struct frame_survey *survey);

/* Returns false unless the function has one prologue, and every path restores what that saves. */
bool recognize_power_frame(struct frame_survey *survey, struct function *function, struct frame *frame);

/* For an instruction outside the prologue. Returns false if it breaks the rules. */
bool step_frame(const struct frame_survey *survey, const struct frame *frame, const struct insn *insn,
                struct frame_state *state);

/* routines.c */

struct routine_key saving_key(const struct sharer *s, const struct frame *frame, bool makes_frame);
struct routine_key restoring_key(const struct frame *frame);
struct routine *routine_at(struct sharer *s, struct routine_key key);
bool routine_pays(struct sharer *s, struct routine_key key);
target routine_target(struct sharer *s, struct routine_key key, const struct block *user);
void emit_slot_moves(struct emitter *out, enum opcode opcode, u32 count);

/* `model` says all the rest, such as where other registers are. */
u32 row_in_frame(struct program *prog, u32 model, i32 depth, u32 pool, u32 saved);

/* prologues.c */

void find_argument_copies(const struct program *prog, struct candidate *c);
float gain_of_prologue(const struct sharer *s, const struct candidate *c, bool makes_frame);
void share_power_prologue(struct sharer *s, const struct candidate *c);

/* Emits an instruction that lay among those of a prologue or an epilogue, where the whole frame exists. */
void emit_inside(struct emitter *out, const struct frame *frame, struct insn insn, bool was_outside);

/* epilogues.c */

/* Adds to the gain of the routine that they would use. */
void count_epilogues(struct sharer *s, const struct frame *frame);
void share_power_epilogues(struct sharer *s, const struct frame *frame);

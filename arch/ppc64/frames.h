/* What the parts of Power's `frames` pass share. frames.c tells the whole story. */
#pragma once

#include "analysis/graph.h"
#include "passes/pass.h"
#include "ppc64/words.h"

enum { FIRST_SAVED = 14, MOST_ARGUMENTS = 8, LONGEST_PROLOGUE = 64, NOT_A_ROUTINE = -1 };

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
    u32 *borrowed;              /* By function: the saved registers that it uses as its caller left them. */
    struct frame_state *states; /* By block. */
    block_vec work, exits;
};

static inline u32 pool_of(u32 count)
{
    return count ? UINT32_MAX << (32 - count) : 0;
}

/* From the stack pointer on entry. */
static inline i32 slot_of(unsigned reg)
{
    return reg ? -8 * (32 - (i32)reg) : LINK_SLOT;
}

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

/* Runs a function's first instructions without a frame, keeping track of where each register's value really is. */
#pragma once

#include "analysis/effects.h"

enum { MAX_CODE = 32, MAX_PUT_OFF = 8, MAX_SAVED = 32, MOST_GENERAL = 32 };

struct code {
    struct insn at[MAX_CODE];
    u32 count;
};

struct machine {
    struct program *prog;
    struct code light; /* What has run. */
    struct code frame; /* What would have built the frame. */
    u32 steps;         /* Of the original. */
    bool is_leaving;   /* The frame is now being taken down. */

    regset untouchable; /* Keep the caller's values, since no frame saves them. */
    regset spare;       /* Dead, and free to write. */
    regset wanted;      /* The code at hand writes these, so another spare one is better. */
    regset frame_reads, frame_writes;
    regset renamed;

    /* The value of a register is in that register, unless it is in one of these. */
    regset displaced;  /* It is in where[], or if that is NO_REG, nowhere. */
    regset from_frame; /* Displaced until the frame's code has run. */
    u8 where[MAX_REGS];
    u32 moved_at[MOST_GENERAL];       /* The origin of the instruction that would have set it. */
    struct insn put_off[MAX_PUT_OFF]; /* Each would compute a register that is nowhere. */
    u32 put_off_count;

    i64 stack_pointer;
    struct saved {
        i64 offset;
        u8 reg;
    } saved[MAX_SAVED];
    u32 saved_count;
};

void start_machine(struct machine *m, struct program *prog, regset live);

/* Each of these returns false if the instruction is not light, or the registers run out. */
bool run_light(struct machine *m, const struct insn *insn);
bool run_branch(struct machine *m, struct insn *branch);

/* Runs straight code that functions share for their frames. Gives the block in which it returns, or null. */
const struct block *run_routine(struct machine *m, const struct block *routine);

/* Appends what puts the live values where the original code has them: after the frame is built, or when leaving. */
bool put_in_place(const struct machine *m, regset live, struct code *out);

void forget_dead(struct machine *m, regset live);

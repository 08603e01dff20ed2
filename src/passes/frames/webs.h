/* A web is a value in a saved register: definitions and the uses that they reach, joined wherever they meet. Each web
 * may have any of the function's saved registers, as long as no web that is live at the same time has it too. */
#pragma once

#include "passes/frames/frames.h"

enum { MOST_COLORS = 32, NO_WEB = 0 };

struct web {
    u32 parent;        /* While they are being joined. */
    u32 first_mention; /* These two are lists, linked by index. */
    u32 first_neighbour;
    u8 reg;
    bool is_fixed;
    bool needs_high_half;
    u32 visit;
};

/* An instruction, and the web of each of its operands. */
struct web_insn {
    struct insn *insn;
    const struct block *block;
    u32 webs[MAX_OPERANDS];
    u8 regs[MAX_OPERANDS]; /* Those that it names now. */
};

struct web_link {
    u32 to, next;
};

struct webs {
    struct program *prog;
    regset pool;
    regset inherited;     /* Seem to be read before they are written, as when only a byte is. Their webs are fixed. */
    bool has_bare_call;   /* To unknown code, with nothing kept across it. */
    vec(struct web) webs; /* From 1. */
    vec(struct web_insn) insns;
    vec(struct web_link) links;       /* From 1. */
    u32_vec live_in, first_entry_web; /* By node. */
    u32_vec chain;                    /* See find_chain(). */
    u32 visit;
};

/* For a frame in the standard form. Returns false if a use of one of the registers is not understood. */
bool find_webs(struct webs *webs, struct frame *frame, regset pool);
void free_webs(struct webs *webs);

/* Fills `chain` with the webs that must trade `reg` for the web's register, and back, for it to have `reg`. Returns
 * false if one of them is fixed, or there are more than `most`. */
bool find_chain(struct webs *webs, u32 web, unsigned reg, u32 most);
void swap_chain(struct webs *webs, unsigned a, unsigned b);

/* The instruction's form with its webs' present registers. */
u32 colored_form(const struct webs *webs, const struct web_insn *insn);

/* Returns false, changing nothing, if an instruction cannot have its new registers. */
bool apply_colors(struct webs *webs);

/* colors.c: gives the webs the registers of `pool`, which is as large as their own, so that the code is shortest. */
void choose_colors(struct webs *webs, const struct frame *frame, regset pool, u32 hoisted);

u32 web_written_by(const struct webs *webs, const struct insn *insn);

/* arguments.c, in order. Each takes or returns the arguments whose copies follow the prologue. */
u32 hoist_copies(struct frame *frame);
void send_arguments_home(struct webs *webs, const struct frame *frame, u32 hoisted);
u32 gather_copies(struct frame *frame, u32 hoisted);

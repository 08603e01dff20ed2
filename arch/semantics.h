/* What passes know of the values in registers. Hooks that return a form return 0 if there is none, and any hook may
 * decline: that only costs a saving. */
#pragma once

#include "ir/ir.h"

enum { MAX_OPERANDS = 4, MAX_MOVED = 2 };

/* A place in an encoding that names a register. Two may name the same one. */
struct reg_operand {
    u8 reg;
    bool is_read, is_written;
};

struct operands {
    struct reg_operand at[MAX_OPERANDS];
    u32 count;
    regset fixed; /* Registers that the form uses in any other way: implicitly, or as part of a list. */
};

/* What is known just before an instruction. A back end chooses how the value of a condition register is written. */
struct known {
    regset regs;
    u64 values[MAX_REGS];
    bool has_loaded;
    u64 loaded; /* The number in the `width` bytes that the instruction loads. */
};

enum verdict { VERDICT_UNKNOWN, VERDICT_TAKEN, VERDICT_NOT_TAKEN };

struct semantics {
    regset general;      /* Free to hold any integer: not the stack pointer, the link register or a reserved one. */
    regset conditions;   /* The others whose values are worth following: flags, and those that branches read. */
    const u8 *arguments; /* The general registers that pass arguments, in order, ending with NO_REG. */
    u8 frame_pointer;

    /* One instruction that writes `to`, a general register, and nothing else. */
    u32 (*move)(struct program *prog, unsigned to, unsigned from);
    u32 (*constant)(struct program *prog, unsigned to, u64 value);

    /* The same for an address, in as many as it takes. Returns false, and emits nothing, if it cannot. May be
     * null. */
    bool (*address)(struct emitter *out, unsigned to, target what);

    /* A conditional jump that is taken just when this one is not. */
    u32 (*invert)(struct program *prog, u32 jump);

    /* Passes rename through ir/rename.h. with_operands gets one register for each operand, in order. */
    struct operands (*operands)(const struct form *form);
    u32 (*with_operands)(struct program *prog, u32 form, const u8 *regs);

    /* For a load or store that only copies registers to or from memory, at the width at which a frame saves them:
     * lists them by rising address, and returns how many. Otherwise 0. */
    unsigned (*moved_registers)(const struct form *form, u8 regs[MAX_MOVED]);

    /* Whether a form with a field does nothing with its target but access it, or else put it in `dest`. If the field is
     * PART_HIGH, `dest` gets just that part; if PART_LOW, `*high` is the register that must hold the other. */
    bool (*uses_target)(const struct form *form, u8 *high);

    /* What the form leaves in `reg`, one that it writes; for NO_REG, what it stores, in the low `width` bytes. Its
     * field, if it has one, is not known. */
    bool (*evaluate)(const struct form *form, const struct known *known, unsigned reg, u64 *result);

    /* For a form with FORM_CONDITIONAL. */
    enum verdict (*decide)(const struct form *form, const struct known *known);
};

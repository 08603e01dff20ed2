/* What the `frames` pass needs of a CPU. Hooks that return a form return 0 if there is none. */
#pragma once

#include "ir/ir.h"

struct pass_run;

/* One or two registers, in consecutive slots from `base + offset`. */
struct slot_access {
    u8 regs[2], count;
    u8 base;
    bool is_store;
    i32 offset;
    i32 step; /* Added to `base` before a store, or after a load. */
};

struct frame_hooks {
    u32 (*access_slots)(struct program *prog, struct slot_access access);
    u32 (*add)(struct program *prog, unsigned to, unsigned from, i64 amount);

    /* The register whose low half the form copies to `dest`, clearing the rest; or NO_REG. */
    unsigned (*copies_low_half)(const struct form *form);

    /* Whether the high half of a register that the form reads makes no difference to it. May say no when unsure. */
    bool (*reads_low_half)(const struct form *form, unsigned reg);

    /* Where a call pushes its return address. */
    const u8 *saved_order; /* The preserved registers, those with the shortest code first, ending with NO_REG. */
    u32 (*push_slot)(struct program *prog, i32 offset); /* From the stack pointer. */

    /* About how many bytes longer than need be the form is with `to` in place of `reg`. */
    unsigned (*register_cost)(const struct form *form, unsigned reg, unsigned to);

    /* In place of all the others, where the ABI fixes each register's slot, so that no frame can change its shape. */
    void (*share_fixed_frames)(struct pass_run *run);
};

/* What the files of this folder share. */
#pragma once

#include "analysis/liveness.h"
#include "passes/pass.h"

enum { MOST_PARAMETERS = 4 };

/* Instructions in which functions of one shape may differ. */
struct hole {
    struct block *block;
    u32 index, length;
    u32 value; /* Equal for holes that make the same number or address. */
};

/* The holes that one register fills. */
struct parameter {
    u8 passed; /* A stub puts the value here. */
    u8 held;   /* The body finds it here. If that is another register, a wrapper saves it. */
    u32 first_hole;
};

struct member {
    struct function *function;
    const struct hole *holes;
};

/* Functions that are to share the body of the first. */
struct family {
    vec(struct member) members;
    u32 hole_count;
    u8 *parameter_of; /* By hole: one more than the index of a parameter, or 0 where all agree. */
    struct parameter parameters[MOST_PARAMETERS];
    u32 parameter_count;
};

/* Where direct calls enter. What comes before that stays with each member. */
static inline struct block *inner_entry(const struct program *prog, const struct function *function)
{
    return starts_with_lead_in(prog, function->first) && function->first->next ? function->first->next
                                                                               : function->first;
}

/* frame.c */

/* Whether the function would work the same if a wrapper called it, and returned when it did. */
bool can_be_wrapped(struct program *prog, const struct function *function);

/* The preserved registers in which no code keeps a global variable. */
regset find_borrowable(const struct program *prog);

/* rewrite.c */

/* Emits what puts the hole's value in a register, or returns false. */
bool emit_value(struct emitter *out, const struct hole *hole, unsigned reg);
void emit_wrapper(struct emitter *out, struct parameter parameter, target callee);
void merge_family(struct program *prog, const struct family *family);

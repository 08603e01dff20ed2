/* What the parts of `propagate` share. propagate.c tells how they fit together. */
#pragma once

#include "analysis/effects.h"
#include "analysis/graph.h"
#include "analysis/solver.h"
#include "passes/pass.h"
#include "support/bitset.h"

/* The lattice is flat: any two of these merge to overdefined. Addresses will move, so they are never numbers. */
enum {
    VALUE_NUMBER = VALUE_CLIENT,
    VALUE_ADDRESS,   /* A target, and above it a signed 32-bit distance from there. */
    VALUE_HIGH_PART, /* A target, and above it the field that took the high part of its address. */
};

/* An instruction that the solver runs. It has a key for each followed register that it reads, and for each that it
 * writes; a branch has instead two blocks as its outputs, for when it is taken and for when it is not. */
struct action {
    u32 form;
    target target;
    u32 inputs;  /* The first, in the list of them. A load from a global has that last. */
    u32 outputs; /* The first; the rest follow. */
    u32 cell;    /* The key of the global that it accesses, if its target is one. */
    u8 input_count, output_count;
};

enum chance_kind : u8 {
    CHANCE_REPEAT,   /* It goes for sure. */
    CHANCE_CONSTANT, /* It goes if the register held the same before. */
    CHANCE_RESULT,   /* Likewise; or else a constant may take its place. */
    CHANCE_BRANCH,
    CHANCE_CALL,
};

/* An instruction that can be improved if the solution is right for it. */
struct chance {
    u32 block, index;
    u32 key;      /* Of its result, of the block where it is taken, or of its callee. */
    u32 previous; /* Of what the register held before. */
    enum chance_kind kind;
};

/* A block that is reached only if its key is executable. */
struct guard {
    u32 block, key;
};

typedef vec(struct action) action_vec;
typedef vec(struct chance) chance_vec;
typedef vec(struct guard) guard_vec;

/* A block that only code we can see enters. Its key is followed by one for each register in `arguments`. */
struct entry {
    struct block *block;
    regset arguments;
    u32 key;
    u32 calls;
    u32 setups; /* The first of a count for each argument: of calls that have an instruction just to set it. */
    bool is_in_loop;
};

/* Bytes of data that are accessed as one. */
struct cell {
    u64 address;
    u32 size, section;
    u32 key;
    target value; /* The address that it holds, if any. */
};

typedef vec(struct cell) cell_vec;

struct globals {
    u32 *section_keys; /* Overdefined once anything may have been stored anywhere in the section. */
    bool *is_constant; /* By section. */
    cell_vec cells;    /* The variables that we follow, by address. */
    cell_vec patched;  /* The words of these sections that layout or the loader will change. */
};

struct propagation {
    struct pass_run *run;
    struct program *prog;
    struct liveness *liveness;
    struct solver solver;
    struct globals globals;
    regset followed;

    action_vec actions;
    u32_vec inputs;
    chance_vec chances;
    guard_vec guards;
    vec(struct entry) entries; /* From 1. */
    u32_vec setups;
    u32 *result_keys; /* By function. */
    u64 *unreached;   /* By block, once the problem is solved. */
    vec(u64) wipes;   /* A bitset, by origin, of the zeroings that were dead to begin with. */
};

static inline struct value number_value(u64 number)
{
    return (struct value){ VALUE_NUMBER, number };
}

static inline struct value address_value(target to)
{
    return (struct value){ VALUE_ADDRESS, to };
}

/* 0 unless the value is exactly the address of one. */
static inline target value_target(struct value value)
{
    return value.kind == VALUE_ADDRESS && fits_unsigned(value.data, 32) ? value.data : 0;
}

static inline bool is_wipe(const struct propagation *p, const struct insn *insn)
{
    return insn->origin / 64 < p->wipes.count && test_bit(p->wipes.at, insn->origin);
}

/* globals.c */
void find_globals(struct propagation *p);
void free_globals(struct globals *globals);

/* The key of the variable that an instruction's target names, or ANYTHING. */
u32 global_key(const struct propagation *p, const struct insn *insn);
bool is_in_constant_data(const struct propagation *p, target to);
struct value read_constant(const struct propagation *p, struct value address, unsigned size);

/* constants.c */
struct value merge_constants(struct value a, struct value b);
void run_action(struct solver *solver, u32 action);

/* What an instruction with a field and no register for a high part puts in `dest`. */
struct value taken_address(const struct program *prog, const struct insn *insn);

/* steps.c. Drops the liveness, and leaves the solver with nothing to do. */
void add_steps(struct propagation *p);

/* rewrite.c */
void use_constants(struct propagation *p);
void use_called_values(struct propagation *p);
void use_constant_arguments(struct propagation *p);

/* dead.c */
void find_wipes(const struct propagation *p, const struct block *block, u32_vec *origins);
void delete_dead_definitions(struct propagation *p);

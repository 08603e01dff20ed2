/* What turns a slice of the program into steps for the solver, on any thread.
 *
 * Most of a program plainly has no constant value, and that part gets no key and no step. Likewise blocks share one key
 * unless a branch between them might be decided. */
#pragma once

#include "analysis/reaching.h"
#include "passes/propagate/propagate.h"

/* Keys that all slices use. They exist before any is translated. */
struct common {
    u64 *entry_blocks, *wild_functions;
    u64 *open_blocks; /* Those that rigid code holds or leads to. */
    u32 *entry_ids;   /* By block: its index in `entries`, or 0. */
    u32 *number_keys; /* By form, for one that makes a number from nothing. Equal numbers have the same key. */
    u32 first_number, key_count;
};

/* A copy, or the next action if `to` is ANYTHING. */
struct draft {
    u32 when, from, to;
};

struct seed {
    u32 key;
    struct value value;
};

/* What a slice adds to the problem. Its own keys are numbered from the end of the common ones. */
struct batch {
    u32 key_count;
    vec(struct seed) seeds;
    vec(struct draft) steps;
    action_vec actions;
    u32_vec inputs, wipes;
    chance_vec chances;
    guard_vec guards;
};

enum { MAX_INPUTS = 3 };

/* The key of a merge until something needs it. Nothing needs most. */
constexpr u32 PENDING = UINT32_MAX;

/* A definition. A move makes none: both registers then hold the same one. */
struct fact {
    u32 key;
    u32 form; /* Of the instruction that made it, if that would make it again from the same inputs; or 0. */
    target target;
    union {
        u32 inputs[MAX_INPUTS];
        struct {
            u32 node, reg; /* Of a merge. */
        };
    };
    bool is_address; /* It may point into constant data. */
};

/* How control gets through a node. */
struct passage {
    u32 key;
    u32 outcomes;      /* The outputs of its branch, or 0. */
    u32 taken, passed; /* The blocks that those lead to. */
};

struct translator {
    struct propagation *p; /* Only the counts in its entries change. */
    const struct program *prog;
    const struct common *common;
    regset traced;
    struct batch out;

    struct flow flow;
    struct reaching reaching;
    vec(struct fact) facts;       /* By definition. Fact 0 is anything. */
    vec(struct passage) passages; /* By node. */
    u32_vec needed;               /* Merges that have a key and no steps yet. */

    u32 node;
    regset setups; /* Written in this node by an instruction that has no other purpose so far. */
};

/* Whether code that we do not follow may enter it. */
static inline bool is_open(const struct common *common, const struct block *block)
{
    return block->escapes || block->is_label || block->is_pad || test_bit(common->open_blocks, block->id);
}

static inline u32 draft_key(struct translator *t)
{
    return t->common->key_count + t->out.key_count++;
}

static inline void draft_copy(struct translator *t, u32 when, u32 from, u32 to)
{
    if (to != ANYTHING && to != from)
        push(&t->out.steps, (struct draft){ when, from, to });
}

static inline u32 define(struct translator *t, unsigned reg, struct fact fact)
{
    set_definition(&t->reaching, reg, t->facts.count);
    push(&t->facts, fact);
    return t->facts.count - 1;
}

static inline u32 key_of(struct translator *t, u32 definition)
{
    struct fact *fact = &t->facts.at[definition];
    if (fact->key == PENDING) {
        fact->key = draft_key(t);
        push(&t->needed, definition);
    }
    return fact->key;
}

static inline u32 key_in(struct translator *t, unsigned reg)
{
    return key_of(t, definition_of(&t->reaching, reg));
}

static inline bool are_different_numbers(const struct translator *t, u32 a, u32 b)
{
    return a != b && MIN(a, b) >= t->common->first_number && MAX(a, b) < t->common->key_count;
}

/* blocks.c */
void translate_function(struct translator *t, struct function *function);

/* Passes control and arguments to a block of any function. */
void enter(struct translator *t, u32 when, u32 block);

/* instructions.c */
void translate_block(struct translator *t, const struct block *block);

/* What the files of this folder share with each other, and with `merge`. */
#pragma once

#include "passes/pass.h"
#include "support/partition.h"

/* pins.c */

/* A bitset of the blocks whose users cannot all be sent to an equal block elsewhere. */
u64 *find_pins(const struct program *prog);

/* Whether the function can be replaced by an equal one, but for a stub at its entry if that is pinned. */
bool is_replaceable(const struct function *function, const u64 *pins);

/* shape.c */

/* Writes out what functions mean, as words that are equal wherever the functions lie. */
struct shaper {
    const struct program *prog;

    /* By function. An edge, and not a word, says which of these a function refers to. If null, holes are left blank. */
    const u64 *followed;
    u32 *positions;   /* Of each block in its function. */
    u32 *handler_ids; /* Equal for equal handler tables. */
    struct interner handlers;
    u32_vec table_uses; /* By the id of a place. */

    const struct function *function;
    u32_vec words;
    labelled_edges edges;
    u32 edge_count; /* Of this function. */
};

struct shaper new_shaper(const struct program *prog, const u64 *followed);
void free_shaper(struct shaper *s);

/* How many instructions, from this one on, only put a number or an address in a register, or call a function that could
 * as well be called through one. Such a run is a hole. */
u32 hole_length(const struct program *prog, const struct block *block, const struct insn *insn);

/* Replaces `words`, and adds to `edges`. */
void write_shape(struct shaper *s, const struct function *function);

/* redirect.c */

/* What is to stand for each block, by id; 0 for one that stays. Call once the blocks that go are unlinked. A branch
 * goes to the twin of a block that is still there too, unless the branch is in a rigid function. */
void redirect_to_twins(struct program *prog, const u32 *twins, u32 count);

/* pads.c */

bool ends_in_jump(const struct program *prog, const struct block *block);

/* Where the block jumps or falls to in the end, or null. */
struct block *goes_on_to(const struct program *prog, const struct block *block);
void thread_landing_pads(struct pass_run *run);

/* cleanups.c */

void chain_cleanups(struct pass_run *run);

/* The edges between blocks. A call does not end a block, so the edge to a landing pad may leave from its middle. */
#pragma once

#include "ir/unwind.h"

/* Replaces `out` with the blocks, of any function, to which control can pass without a call or a return: by falling
 * through, by a jump, through a table, or by an exception. One may be listed twice. */
void find_successors(const struct program *prog, const struct block *block, block_vec *out);

/* The same without the landing pads. */
void find_exits(const struct program *prog, const struct block *block, block_vec *out);

/* Where a direct call or jump goes, by id. 0 for any other instruction, and if the target starts no block. */
static inline u32 branch_target_id(const struct program *prog, const struct insn *insn)
{
    if (!insn->target || kind_of(insn->target) != TARGET_BLOCK)
        return 0;
    u8 kind = gist_of(prog, insn).kind;
    return kind == INSN_CALL || kind == INSN_JUMP ? insn->target : 0;
}

static inline struct block *branch_target(const struct program *prog, const struct insn *insn)
{
    return prog->blocks.at[branch_target_id(prog, insn)];
}

/* A jump to a block, conditional or not, that changes no register. `insn` may be null. */
static inline bool is_plain_jump(const struct program *prog, const struct insn *insn)
{
    return insn && gist_of(prog, insn).kind == INSN_JUMP && branch_target_id(prog, insn) &&
           !any_reg(form_of(prog, insn)->writes);
}

/* Whether the block ends in a jump to code that we cannot name: a tail call through a pointer, say. */
static inline bool jumps_to_unknown(const struct program *prog, const struct block *block)
{
    const struct insn *last = last_insn(block);
    u8 kind = last ? gist_of(prog, last).kind : INSN_PLAIN;
    if (kind == INSN_JUMP_INDIRECT)
        return !target_table(prog, last->target) || !target_table(prog, last->target)->width;
    return kind == INSN_JUMP && !branch_target_id(prog, last);
}

/* What find_exits() lists, as ids and without a vector. next_exit() returns 0 after the last. */
struct exits {
    u32 fall;
    const target *at, *end;
};

static inline struct exits exits_of(const struct program *prog, const struct block *block)
{
    const struct block *next = fall_through(prog, block);
    const struct insn *last = last_insn(block);
    const struct jump_table *table = last ? target_table(prog, last->target) : nullptr;
    struct exits exits = { .fall = next ? next->id : 0 };
    if (table && table->targets.count)
        return (struct exits){ exits.fall, table->targets.at, table->targets.at + table->targets.count };
    if (last && gist_of(prog, last).kind == INSN_JUMP)
        return (struct exits){ exits.fall, &last->target, &last->target + 1 };
    return exits;
}

static inline u32 next_exit(struct exits *exits)
{
    u32 id = exits->fall;
    exits->fall = 0;
    for (; !id && exits->at != exits->end; exits->at++)
        id = kind_of(*exits->at) == TARGET_BLOCK ? *exits->at : 0;
    return id;
}

/* Likewise for find_successors(). */
struct successors {
    struct exits exits;
    const struct insn *at, *end;
};

static inline struct successors successors_of(const struct program *prog, const struct block *block)
{
    return (struct successors){ exits_of(prog, block), block->insns, block->insns + block->count };
}

static inline u32 next_successor(const struct program *prog, struct successors *successors)
{
    u32 id = next_exit(&successors->exits);
    for (; !id && successors->at != successors->end; successors->at++)
        if (landing_pad_id(prog, successors->at) && gist_of(prog, successors->at).may_throw)
            id = landing_pad_id(prog, successors->at);
    return id;
}

/* A bitset, by id, of the blocks that control can reach other than by an edge from their own function. */
u64 *find_entries(const struct program *prog);

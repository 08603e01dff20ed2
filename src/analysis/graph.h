/* The edges between blocks. A call does not end a block, so the edge to a landing pad may leave from its middle. */
#pragma once

#include "ir/ir.h"

typedef vec(struct block *) block_vec;

/* Replaces `out` with the blocks, of any function, to which control can pass without a call or a return: by falling
 * through, by a jump, through a table, or by an exception. One may be listed twice. */
void find_successors(const struct program *prog, const struct block *block, block_vec *out);

/* The same without the landing pads. */
void find_exits(const struct program *prog, const struct block *block, block_vec *out);

/* Where a direct call or jump goes. Null for any other instruction, and if the target starts no block. */
static inline struct block *branch_target(const struct program *prog, const struct insn *insn)
{
    u8 kind = form_of(prog, insn)->kind;
    return kind == INSN_CALL || kind == INSN_JUMP ? target_block(prog, insn->target) : NULL;
}

/* Whether the block ends in a jump to code that we cannot name: a tail call through a pointer, say. */
bool jumps_to_unknown(const struct program *prog, const struct block *block);

/* A bitset, by id, of the blocks that control can reach other than by an edge from their own function. */
u64 *find_entries(const struct program *prog);

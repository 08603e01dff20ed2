/* Deleting, for passes that hold pointers to instructions: they strike instructions out, and close the gaps later. */
#pragma once

#include "ir/ir.h"

static inline void strike_out(struct insn *insn)
{
    *insn = (struct insn){};
}

static inline void remove_struck(struct block *block)
{
    u32 count = 0;
    for_each_insn(insn, block)
        if (insn->form)
            block->insns[count++] = *insn;
    block->count = count;
}

/* For a block that nothing reaches. It stays in the list, since symbols and tables may name it. */
static inline void clear_block(struct block *block)
{
    block->count = 0;
    block->alignment = 0;
    block->is_dead_end = !block->next || block->next->is_data;
}

/* Which calls would still work if the stack pointer were lower: those that pass nothing on the stack, to a callee that
 * takes no other interest in its caller's frame. */
#pragma once

#include "ir/ir.h"

struct stack_arguments *find_stack_arguments(const struct program *prog);
void free_stack_arguments(struct stack_arguments *found);

/* What may have been prepared for the next call. Start a block with the first function, and take each of its
 * instructions in turn with the second, which tells whether it is such a call. */
typedef u8 preparation;
preparation prepared_at(const struct stack_arguments *found, const struct block *block);
bool passes_nothing_on_stack(const struct stack_arguments *found, const struct block *block, const struct insn *insn,
                             preparation *prepared);

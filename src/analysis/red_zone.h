/* A function may keep data just below the stack pointer, in the red zone. Where a call pushes its return address, no
 * pass may add one there. */
#pragma once

#include "ir/ir.h"

/* A bitset, by id, of the blocks in which the red zone may be in use. Empty if calls leave the stack alone. */
u64 *find_red_zone(const struct program *prog);

/* Whether the stack may be pushed just before the instruction. After a pop, the unwinder may still read the slot. */
bool may_push_at(const struct program *prog, const u64 *red_zone, const struct block *block, const struct insn *insn);

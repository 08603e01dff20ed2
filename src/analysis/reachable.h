/* Which blocks something refers to. Each function returns a bitset by id. */
#pragma once

#include "ir/ir.h"

/* Whether the function stays even if nothing refers to it. */
bool is_root(const struct function *function);

/* Those that the running program can reach, read or name, and those that `roots` can, unless that is null. */
u64 *find_reachable(const struct program *prog, const u64 *roots);

/* Those whose start means something: to an instruction, a table, data or a symbol. */
u64 *find_labels(const struct program *prog);

/* The same, leaving out direct jumps. */
u64 *find_labels_besides_jumps(const struct program *prog);

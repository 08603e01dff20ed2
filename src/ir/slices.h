/* The program cut into runs of functions, as tasks for threads; see support/parallel.h for what a task may do. Where
 * the cuts fall depends on the program alone, so results that are kept by slice can be joined in order. */
#pragma once

#include "ir/ir.h"

struct slice {
    struct function *first, *end;
    u32 index; /* Below slice_limit(). */
};

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define for_each_function_in(name, slice) \
    for (struct function *name = (slice)->first; name != (slice)->end; name = name->next)

u32 slice_limit(const struct program *prog);

void for_each_slice(const struct program *prog, void (*task)(void *context, const struct slice *slice), void *context);

/* The blocks that pass a test, in order. Threads find the few that need a change, and the caller then makes it. */
block_vec blocks_where(const struct program *prog, bool (*test)(const void *context, const struct block *block),
                       const void *context);

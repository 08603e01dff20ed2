/* The program cut into runs of functions, as tasks for threads. Where the cuts fall depends on the program alone, so
 * results that are kept by slice can be joined in order. A task may intern forms and rows, but it makes no place, block
 * or function, since their ids would depend on timing. */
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

typedef vec(struct slice) slice_vec;

/* Those of the functions from `first` up to `end`, which may be null. */
slice_vec find_slices(const struct program *prog, struct function *first, const struct function *end);

void for_each_slice(const struct program *prog, void (*task)(void *context, const struct slice *slice), void *context);

/* The blocks that pass a test, in order. Threads find the few that need a change, and the caller then makes it. */
block_vec blocks_where(const struct program *prog, bool (*test)(const void *context, const struct block *block),
                       const void *context);

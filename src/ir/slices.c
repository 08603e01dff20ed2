#include "ir/slices.h"

#include "support/parallel.h"

struct slicing {
    slice_vec slices;
    void (*task)(void *context, const struct slice *slice);
    void *context;
};

/* Enough slices to keep the threads level in a small program, and few enough to cost nothing in a large one. */
static u32 functions_each(const struct program *prog)
{
    enum { FEWEST = 16, SLICES = 256 };
    return FEWEST + prog->function_count / SLICES;
}

u32 slice_limit(const struct program *prog)
{
    return prog->function_count / functions_each(prog) + 1;
}

slice_vec find_slices(const struct program *prog, struct function *first, const struct function *end)
{
    slice_vec slices = {};
    for (struct function *function = first; function != end;) {
        struct slice slice = { function, .index = slices.count };
        for (u32 i = functions_each(prog); i && function != end; i--)
            function = function->next;
        slice.end = function;
        push(&slices, slice);
    }
    return slices;
}

static void run_slice(void *context, u32 index)
{
    const struct slicing *s = context;
    s->task(s->context, &s->slices.at[index]);
}

void for_each_slice(const struct program *prog, void (*task)(void *context, const struct slice *slice), void *context)
{
    struct slicing s = { find_slices(prog, prog->functions, nullptr), task, context };
    parallel_for(s.slices.count, run_slice, &s);
    free(s.slices.at);
}

struct filter {
    bool (*test)(const void *context, const struct block *block);
    const void *context;
    block_vec *by_slice;
};

static void filter_slice(void *context, const struct slice *slice)
{
    const struct filter *filter = context;
    block_vec passed = {};
    for_each_function_in(function, slice)
        for_each_block(block, function)
            if (filter->test(filter->context, block))
                push(&passed, block);
    filter->by_slice[slice->index] = passed;
}

block_vec blocks_where(const struct program *prog, bool (*test)(const void *context, const struct block *block),
                       const void *context)
{
    struct filter filter = { test, context, allocate(slice_limit(prog), sizeof(block_vec)) };
    block_vec all = {};
    for_each_slice(prog, filter_slice, &filter);
    for (block_vec *passed = filter.by_slice; passed < filter.by_slice + slice_limit(prog); passed++) {
        push_all(&all, passed);
        free(passed->at);
    }
    free(filter.by_slice);
    return all;
}

#include "ir/slices.h"

#include "support/parallel.h"

enum { SLICE_FUNCTIONS = 256 };

struct slicing {
    vec(struct slice) slices;
    void (*task)(void *context, const struct slice *slice);
    void *context;
};

u32 slice_limit(const struct program *prog)
{
    return prog->function_count / SLICE_FUNCTIONS + 1;
}

static void run_slice(void *context, u32 index)
{
    const struct slicing *s = context;
    s->task(s->context, &s->slices.at[index]);
}

void for_each_slice(const struct program *prog, void (*task)(void *context, const struct slice *slice), void *context)
{
    struct slicing s = { .task = task, .context = context };
    for (struct function *function = prog->functions; function;) {
        struct slice slice = { function, .index = s.slices.count };
        for (int i = 0; i < SLICE_FUNCTIONS && function; i++)
            function = function->next;
        slice.end = function;
        push(&s.slices, slice);
    }
    parallel_for(s.slices.count, run_slice, &s);
    free(s.slices.at);
}

/* Telling the user what happened. */
#pragma once

#include "output.h"
#include "passes/pass.h"

struct rigid_function {
    const char *name, *reason;
    u64 size;
};

struct outcome {
    int contents;                  /* The output. */
    const char *unchanged_because; /* Null unless it is the input. */
    tally_vec tallies;
    u64 understood_size, rigid_size;
    vec(struct rigid_function) rigid;
};

/* Notes what the passes will no longer show. */
void survey_input(const struct program *prog, struct outcome *outcome);

/* Does what --stats and --report ask for. */
void report_outcome(const struct program *prog, const struct input *input, const struct options *options,
                    const struct outcome *outcome);

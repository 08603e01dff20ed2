/* Telling the user what happened. The facts are gathered once, as JSON, and the table and the page show that. */
#pragma once

#include "options.h"
#include "support/output.h"

/* A function as it was lifted. Passes may remove it, or change what it says of itself. */
struct original {
    const struct function *function;
    const char *name, *rigid;
    u64 address, size;
};

struct outcome {
    const struct program *prog;    /* Null unless one whole program was lifted. */
    const char *unchanged_because; /* Null unless the code was written as it came. */
    tally_vec tallies;
    vec(struct original) originals;
};

/* Call between lifting and the passes. */
void survey_input(const struct program *prog, const struct options *options, struct outcome *outcome);

/* Writes the reports. Returns the text for --stats, to print once the output is in place. */
const char *report_outcome(const struct input *input, int output, const struct options *options,
                           const struct outcome *outcome);

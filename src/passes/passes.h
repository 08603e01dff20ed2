/* The table of passes, and the loop that runs them. */
#pragma once

#include "passes/pass.h"

struct pass {
    const char *name, *summary;
    void (*run)(struct pass_run *run);
    bool shares_liveness;                  /* It leaves `run->liveness` safe to use, or drops it. */
    void (*prepare)(struct pass_run *run); /* Optional. Runs before all passes, and counts as part of this one. */
};

/* The table ends with a null name. The pipelines are lists of names, as --passes takes. */
extern const struct pass all_passes[];
const char *default_pipeline(bool smallest);

/* Which passes to run, and how. */
struct pipeline {
    vec(const struct pass *) passes; /* In order. */
    bool smallest;                   /* -Oz */
    const char *profile;
    float heat; /* What run time counts for, against 1 by default. */
    u64 limit;  /* On the number of changes. */
    const struct pass *print_after;
    bool verify_each;
    bool counts_bytes; /* Somebody asks what each pass saved. */
};

typedef vec(struct tally) tally_vec;

tally_vec run_passes(struct program *prog, const struct pipeline *pipeline);

/* Adds one file's tally to those of others. */
void add_tally(tally_vec *tallies, const struct tally *more);

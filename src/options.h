/* The command line. */
#pragma once

#include "passes/passes.h"
#include "strip/strip.h"

struct options {
    string_vec inputs;
    const char *output; /* Null to rewrite in place. */
    u32 jobs;           /* How many CPUs may be busy. */
    bool emit_relocs, skip_unsupported, keep_dates;

    struct pipeline pipeline;
    string_vec keep;
    struct stripping strip;

    bool stats;
    string_vec reports;
    const char *map;

    bool no_check;
    u64 branch_reach; /* Tests set it below the CPU's own. */
};

static inline bool wants_report(const struct options *options)
{
    return options->stats || options->reports.count;
}

/* Exits, with status 2 if the command line is wrong, and with 0 after --help and its like. */
struct options parse_options(int argc, char **argv);

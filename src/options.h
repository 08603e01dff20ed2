/* The command line. */
#pragma once

#include "strip/strip.h"

struct options {
    string_vec inputs;
    const char *output; /* Null to rewrite in place. */
    u32 jobs;           /* How many CPUs may be busy. */
    bool emit_relocs, skip_unsupported, keep_dates;
    struct stripping strip;

    bool smallest;                   /* -Oz */
    vec(const struct pass *) passes; /* In the order in which they run. */
    string_vec keep;
    const char *profile;
    float heat; /* What run time counts for, against 1 by default. */

    bool stats;
    string_vec reports;
    const char *map;

    const struct pass *print_after;
    bool verify_each, no_check;
    u64 limit;
    u64 branch_reach; /* For tests: less than the CPU's own. */
};

/* Exits, with status 2 if the command line is wrong, and with 0 after --help and its like. */
struct options parse_options(int argc, char **argv);

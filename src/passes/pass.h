/* A pass changes understood functions, and leaves the IR valid. It computes the analyses that it needs. */
#pragma once

#include "ir/slices.h"

enum { MAX_DETAILS = 16 };

/* What one pass did, over all its runs. */
struct tally {
    const struct pass *pass;
    u64 changes;
    i64 bytes_saved;
    struct detail {
        const char *kind;
        u64 count;
    } details[MAX_DETAILS];
};

struct pass_run {
    struct program *prog;
    bool smallest; /* -Oz: neither run time nor the names in a backtrace count. */
    bool is_last;  /* No pass comes after this one. */
    u64 changes_left;
    struct tally *tally;
    struct liveness *liveness; /* Left by the pass before, and still safe to use; or null. */
};

/* For a pass that shares it. Computes it if there is none. */
struct liveness *shared_liveness(struct pass_run *run);
void drop_liveness(struct pass_run *run);

/* Ask before each change. Returns false once --limit is used up; otherwise counts the change under its kind. */
bool may_change(struct pass_run *run, const char *kind);
void count_detail(struct pass_run *run, const char *kind, u64 count);

/* For changes that stay within a function and its blocks, and depend on no other that changes. Each task counts them in
 * a `run` of its own. */
void change_slices(struct pass_run *run, void (*task)(struct pass_run *run, void *context, const struct slice *slice),
                   void *context);

/* Adds up two tallies of one pass. */
void add_changes(struct tally *sum, const struct tally *more);

/* The passes themselves. passes.c has their table. */
void relax(struct pass_run *run);
void prune(struct pass_run *run);
void fold(struct pass_run *run);
void merge(struct pass_run *run);
void propagate(struct pass_run *run);
void licm(struct pass_run *run);
void sink(struct pass_run *run);
void early_exit(struct pass_run *run);
void share_frames(struct pass_run *run);
void outline(struct pass_run *run);
void expand_fragments(struct pass_run *run);

/* A sparse conditional solver: Wegman and Zadeck's algorithm, for any lattice.
 *
 * The client makes a key for each thing that has a value, be it a register definition, an argument, a result or a
 * global, and one for each block. Then it adds steps, each of which lies in a block and runs only once that block is
 * executable, and again whenever a key that it reads has changed. Values start undefined and only ever rise.
 *
 * Keys and steps may be added, and values raised, between calls of solve(). */
#pragma once

#include "support/vec.h"

/* The two ends of every lattice. The client numbers its own kinds from VALUE_CLIENT. */
enum { VALUE_UNDEFINED, VALUE_OVERDEFINED, VALUE_CLIENT };

struct value {
    u32 kind;
    u64 data;
};

#define OVERDEFINED ((struct value){ .kind = VALUE_OVERDEFINED })

/* Key 0 is overdefined from the start. As a block, it is executable. */
enum { ANYTHING = 0, ALWAYS = 0 };

struct solver {
    /* The least value above two that differ, neither of which is an end of the lattice. */
    struct value (*merge)(struct value a, struct value b);

    /* Runs a step: reads values, and then raises keys or marks blocks. */
    void (*transfer)(struct solver *solver, u32 action);
    void *client;

    vec(struct key) keys;
    vec(struct step) steps;
    vec(struct watcher) watchers;
    u32_vec overdefined, changed, unvisited; /* Work lists, in the order of urgency. */
};

/* The caller has filled in the first three fields, and zeroed the rest. */
void start_solver(struct solver *solver);
void free_solver(struct solver *solver);

/* Makes room, which saves copying. */
void expect_more(struct solver *solver, size_t keys, size_t steps);

/* Keys are numbered consecutively. The second returns the first of its keys. */
u32 new_key(struct solver *solver);
u32 new_keys(struct solver *solver, u32 count);

/* `action` means something to the client only. */
void add_step(struct solver *solver, u32 block, u32 action, const u32 *inputs, u32 input_count);

/* A step that raises `to` to the value of `from`: how values pass along an edge, into a call, or back. */
void add_copy(struct solver *solver, u32 block, u32 from, u32 to);

/* `to` is executable if `from` is. */
void add_edge(struct solver *solver, u32 from, u32 to);

void raise_key(struct solver *solver, u32 key, struct value value);
void mark_executable(struct solver *solver, u32 block);
void solve(struct solver *solver);

struct value value_of(const struct solver *solver, u32 key);
bool is_executable(const struct solver *solver, u32 block);

static inline bool same_value(struct value a, struct value b)
{
    return a.kind == b.kind && a.data == b.data;
}

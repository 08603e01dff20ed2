/* Numbers distinct byte strings 1, 2, 3... in the order they are first seen, so that equal keys have equal ids
 * and a vector indexed by id makes it a map. A zeroed interner is empty. Keys must hold no padding. */
#pragma once

#include "support/vec.h"

struct interned {
    const void *key; /* Our own copy, which never moves. */
    u32 size, hash;
};

struct interner {
    struct intern_slot *slots;
    u32 slot_count;
    vec(struct interned) entries; /* Entry id - 1. */
    struct arena keys;
};

u32 hash_bytes(const void *bytes, size_t size);

u32 intern(struct interner *table, const void *key, size_t size);

/* Returns 0 if the key was never interned. */
u32 find_interned(const struct interner *table, const void *key, size_t size);

/* For a table in which other threads may look meanwhile, and in arrays by its ids. Between these two, one thread at a
 * time may fill in the arrays at the id that the first returns, and then intern one key. Neither the table nor the
 * arrays move then. They do in the first, while no task runs: `widen` must make room for the ids below `limit`. */
u32 begin_adding(struct interner *table, void (*widen)(void *context, u32 limit), void *context);
void end_adding();

static inline const struct interned *interned(const struct interner *table, u32 id)
{
    return &table->entries.at[id - 1];
}

/* Leaves it empty, and fit to use again. */
void free_interner(struct interner *table);

/* Numbers distinct byte strings 1, 2, 3... in the order they are first seen, so that equal keys have equal ids
 * and a vector indexed by id makes it a map. A zeroed interner is empty. Keys must hold no padding. */
#pragma once

#include "support/vec.h"

struct interned {
    const void *key; /* Our own copy, which never moves. */
    u32 size;
};

struct interner {
    struct intern_slot *slots;
    u32 slot_count;
    vec(struct interned) entries; /* Entry id - 1. */
    struct arena keys;
};

u32 intern(struct interner *table, const void *key, size_t size);

/* Returns 0 if the key was never interned. */
u32 find_interned(const struct interner *table, const void *key, size_t size);

static inline const struct interned *interned(const struct interner *table, u32 id)
{
    return &table->entries.at[id - 1];
}

void free_interner(struct interner *table);

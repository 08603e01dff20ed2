#include "support/intern.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* A slot holds a short key itself, so that a look-up is one cache miss, or two for a long key. */
struct intern_slot {
    union {
        u64 short_key;
        const void *long_key;
    };
    u32 hash, id;
};

enum { SIZE_BITS = 4, LONG_KEY = (1 << SIZE_BITS) - 1 };

/* The top bits of the hash are the size of a short key. A long one is stored after its size. */
static struct intern_slot slot_for(const void *key, size_t size)
{
    bool is_short = size <= sizeof(u64);
    struct intern_slot slot = { .hash = (u32)XXH3_64bits(key, size) >> SIZE_BITS | (is_short ? size : LONG_KEY)
                                                                                       << (32 - SIZE_BITS) };
    if (size == sizeof(u64))
        memcpy(&slot.short_key, key, sizeof(u64));
    else if (is_short)
        slot.short_key = load_uint(key, size, false);
    else
        slot.long_key = key;
    return slot;
}

/* The slot that holds the key, or the empty one where it belongs. */
static struct intern_slot *probe(const struct interner *table, struct intern_slot wanted, size_t size)
{
    for (u32 i = wanted.hash;; i++) {
        struct intern_slot *slot = &table->slots[i & (table->slot_count - 1)];
        if (!slot->id)
            return slot;
        if (slot->hash != wanted.hash)
            continue;
        if (size <= sizeof(u64)
                ? slot->short_key == wanted.short_key
                : ((const u64 *)slot->long_key)[-1] == size && !memcmp(slot->long_key, wanted.long_key, size))
            return slot;
    }
}

static void double_slots(struct interner *table)
{
    u32 count = table->slot_count ? 2 * table->slot_count : 16;
    struct intern_slot *slots = allocate(count, sizeof *slots);
    for (u32 old = 0; old < table->slot_count; old++) {
        if (!table->slots[old].id)
            continue;
        u32 i = table->slots[old].hash;
        while (slots[i & (count - 1)].id)
            i++;
        slots[i & (count - 1)] = table->slots[old];
    }
    free(table->slots);
    table->slots = slots;
    table->slot_count = count;
}

u32 intern(struct interner *table, const void *key, size_t size)
{
    if (table->entries.count >= table->slot_count - table->slot_count / 3)
        double_slots(table);
    struct intern_slot wanted = slot_for(key, size), *slot = probe(table, wanted, size);
    if (slot->id)
        return slot->id;
    if (size <= sizeof(u64)) {
        key = arena_copy(&table->keys, key, size);
    } else {
        u64 *copy = arena_allocate(&table->keys, sizeof *copy + size);
        *copy = size;
        key = wanted.long_key = memcpy(copy + 1, key, size);
    }
    push(&table->entries, (struct interned){ key, size });
    wanted.id = table->entries.count;
    *slot = wanted;
    return slot->id;
}

u32 find_interned(const struct interner *table, const void *key, size_t size)
{
    return table->slots ? probe(table, slot_for(key, size), size)->id : 0;
}

void free_interner(struct interner *table)
{
    free(table->slots);
    free(table->entries.at);
    free_arena(&table->keys);
    *table = (struct interner){};
}

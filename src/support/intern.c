#include "support/intern.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

struct intern_slot {
    u32 hash, id;
};

/* The slot that holds the key, or the empty one where it belongs. */
static struct intern_slot *probe(const struct interner *table, const void *key, size_t size, u32 hash)
{
    for (u32 i = hash;; i++) {
        struct intern_slot *slot = &table->slots[i & (table->slot_count - 1)];
        if (!slot->id)
            return slot;
        if (slot->hash != hash)
            continue;
        const struct interned *entry = interned(table, slot->id);
        if (entry->size == size && memcmp(entry->key, key, size) == 0)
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
    if (table->entries.count >= table->slot_count / 2)
        double_slots(table);
    u32 hash = XXH3_64bits(key, size);
    struct intern_slot *slot = probe(table, key, size, hash);
    if (!slot->id) {
        push(&table->entries, (struct interned){ arena_copy(&table->keys, key, size), size });
        *slot = (struct intern_slot){ hash, table->entries.count };
    }
    return slot->id;
}

u32 find_interned(const struct interner *table, const void *key, size_t size)
{
    return table->slots ? probe(table, key, size, XXH3_64bits(key, size))->id : 0;
}

void free_interner(struct interner *table)
{
    free(table->slots);
    free(table->entries.at);
    free_arena(&table->keys);
    *table = (struct interner){ 0 };
}

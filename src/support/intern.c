#include "support/intern.h"

#include "support/parallel.h"

#include <pthread.h>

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

u32 hash_bytes(const void *bytes, size_t size)
{
    return XXH3_64bits(bytes, size);
}

/* The top bits of the hash are the size of a short key. A long one is stored after its size. */
static struct intern_slot slot_for(const void *key, size_t size)
{
    bool is_short = size <= sizeof(u64);
    struct intern_slot slot = { .hash = hash_bytes(key, size) >> SIZE_BITS | (is_short ? size : LONG_KEY)
                                                                                 << (32 - SIZE_BITS) };
    if (size == sizeof(u64))
        memcpy(&slot.short_key, key, sizeof(u64));
    else if (is_short)
        slot.short_key = load_uint(key, size, false);
    else
        slot.long_key = key;
    return slot;
}

/* Returns the key's id and its slot, or 0 and the empty slot where it belongs. */
static inline u32 probe(const struct interner *table, struct intern_slot wanted, size_t size,
                        struct intern_slot **place)
{
    for (u32 i = wanted.hash;; i++) {
        struct intern_slot *slot = *place = &table->slots[i & (table->slot_count - 1)];
        u32 id = __atomic_load_n(&slot->id, __ATOMIC_ACQUIRE);
        if (!id)
            return 0;
        if (slot->hash != wanted.hash)
            continue;
        if (size <= sizeof(u64)
                ? slot->short_key == wanted.short_key
                : ((const u64 *)slot->long_key)[-1] == size && !memcmp(slot->long_key, wanted.long_key, size))
            return id;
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

static u32 most_keys(const struct interner *table)
{
    return table->slot_count - table->slot_count / 3;
}

u32 intern(struct interner *table, const void *key, size_t size)
{
    if (table->entries.count >= most_keys(table))
        double_slots(table);
    struct intern_slot wanted = slot_for(key, size), *slot;
    u32 id = probe(table, wanted, size, &slot);
    if (id)
        return id;
    if (size <= sizeof(u64)) {
        key = arena_copy(&table->keys, key, size);
    } else {
        u64 *copy = arena_allocate(&table->keys, sizeof *copy + size);
        *copy = size;
        key = wanted.long_key = memcpy(copy + 1, key, size);
    }
    push(&table->entries, (struct interned){ key, size, wanted.hash });
    slot->short_key = wanted.short_key;
    slot->hash = wanted.hash;
    __atomic_store_n(&slot->id, table->entries.count, __ATOMIC_RELEASE);
    return table->entries.count;
}

u32 find_interned(const struct interner *table, const void *key, size_t size)
{
    struct intern_slot *slot;
    return table->slots ? probe(table, slot_for(key, size), size, &slot) : 0;
}

struct growth {
    struct interner *table;
    void (*widen)(void *context, u32 limit);
    void *context;
};

/* Another thread may have done it while this one waited. */
static void grow_if_full(void *context)
{
    const struct growth *growth = context;
    struct interner *table = growth->table;
    if (table->entries.count < most_keys(table))
        return;
    double_slots(table);
    reserve(&table->entries, most_keys(table));
    growth->widen(growth->context, most_keys(table) + 1);
}

static pthread_mutex_t adding = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;

u32 begin_adding(struct interner *table, void (*widen)(void *context, u32 limit), void *context)
{
    for (pthread_mutex_lock(&adding); table->entries.count >= most_keys(table); pthread_mutex_lock(&adding)) {
        pthread_mutex_unlock(&adding);
        run_alone(grow_if_full, &(struct growth){ table, widen, context });
    }
    return table->entries.count + 1;
}

void end_adding()
{
    pthread_mutex_unlock(&adding);
}

void free_interner(struct interner *table)
{
    free(table->slots);
    free(table->entries.at);
    free_arena(&table->keys);
    *table = (struct interner){};
}

#include "support/memory.h"

#include "support/diag.h"

#include <stdlib.h>
#include <string.h>

static void *or_fail(void *memory)
{
    if (!memory)
        give_up("out of memory; free some, or raise the limit");
    return memory;
}

void *allocate(size_t count, size_t size)
{
    return or_fail(calloc(MAX(count, 1), MAX(size, 1)));
}

void *reallocate(void *memory, size_t count, size_t size)
{
    return or_fail(reallocarray(memory, MAX(count, 1), MAX(size, 1)));
}

void *arena_allocate(struct arena *arena, size_t size)
{
    enum { LINK_SIZE = 8, FIRST_CHUNK = 4096, LARGEST_CHUNK = 4 << 20 };
    size = align_up(size, 8);
    if (!arena->chunk || size > arena->size - arena->used) {
        arena->size = MAX(size + LINK_SIZE, MIN(2 * arena->size + FIRST_CHUNK, LARGEST_CHUNK));
        void **chunk = allocate(arena->size, 1);
        *chunk = arena->chunk;
        arena->chunk = chunk;
        arena->used = LINK_SIZE;
    }
    arena->used += size;
    return (u8 *)arena->chunk + arena->used - size;
}

void *arena_copy(struct arena *arena, const void *from, size_t size)
{
    void *copy = arena_allocate(arena, size);
    return size ? memcpy(copy, from, size) : copy;
}

void free_arena(struct arena *arena)
{
    while (arena->chunk) {
        void **older = *arena->chunk;
        free(arena->chunk);
        arena->chunk = older;
    }
}

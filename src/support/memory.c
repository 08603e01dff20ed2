#include "support/memory.h"

#include "support/diag.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void require_memory(bool success)
{
    if (!success)
        give_up("out of memory; free some, or raise the limit");
}

/* We reach all over our large arrays, which takes far fewer page faults and TLB misses with huge pages. */
static void *checked(void *memory, size_t size)
{
    require_memory(memory);
    if (size >= 2 * (size_t)HUGE_PAGE) {
        size_t lead = (uintptr_t)memory % getpagesize();
        madvise((u8 *)memory - lead, lead + size, MADV_HUGEPAGE);
    }
    return memory;
}

void prepare_allocator()
{
    enum { NEVER = -1 };
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, NEVER);
    mallopt(M_ARENA_MAX, 1);
}

void release_free_memory()
{
    malloc_trim(0);
}

void *allocate(size_t count, size_t size)
{
    return checked(calloc(MAX(count, 1), MAX(size, 1)), count * size);
}

void *reallocate(void *memory, size_t count, size_t size)
{
    return checked(reallocarray(memory, MAX(count, 1), MAX(size, 1)), count * size);
}

void *allocate_lines(size_t count, size_t size)
{
    enum { LINE = 64 };
    return checked(aligned_alloc(LINE, align_up(count * size + 1, LINE)), count * size);
}

void *arena_allocate(struct arena *arena, size_t size)
{
    enum { LINK_SIZE = 8, FIRST_CHUNK = 4096, LARGEST_CHUNK = 32 << 20 };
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

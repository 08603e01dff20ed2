/* Allocation that cannot fail: running out of memory ends the run. */
#pragma once

#include "support/base.h"

enum { HUGE_PAGE = 2 << 20 };

/* Has freed memory kept for the next analysis, since fresh pages cost more than most analyses do. */
void prepare_allocator();

/* For what a library allocates. */
void require_memory(bool success);

/* Returns it to the system after all, so that the files that are mapped next do not add to the peak. */
void release_free_memory();

/* Zeroed, and never null. */
[[gnu::malloc, gnu::returns_nonnull]] void *allocate(size_t count, size_t size);
[[gnu::returns_nonnull]] void *reallocate(void *memory, size_t count, size_t size);

/* Starts at the start of a cache line, and is not zeroed. */
[[gnu::malloc, gnu::returns_nonnull]] void *allocate_lines(size_t count, size_t size);

/* Many small objects that keep their addresses and die together. A zeroed arena is empty. */
struct arena {
    void **chunk;
    size_t used, size;
};

/* Zeroed, and aligned to 8 bytes. */
[[gnu::returns_nonnull]] void *arena_allocate(struct arena *arena, size_t size);
[[gnu::returns_nonnull]] void *arena_copy(struct arena *arena, const void *from, size_t size);
void free_arena(struct arena *arena);

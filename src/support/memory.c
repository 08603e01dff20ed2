#include "support/memory.h"

#include "support/base.h"

#include <error.h>
#include <stdlib.h>

static void *checked(void *memory)
{
    if (!memory)
        error(EXIT_FAILURE, 0, "out of memory");
    return memory;
}

void *allocate(size_t count, size_t size)
{
    return checked(calloc(MAX(count, 1), MAX(size, 1)));
}

void *reallocate(void *items, size_t count, size_t size)
{
    return checked(reallocarray(items, MAX(count, 1), MAX(size, 1)));
}

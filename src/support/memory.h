/* Allocation that cannot fail: running out of memory ends the process with one message. */
#pragma once

#include <stddef.h>

/* Zeroed memory for `count` items. Never null, even for none. */
void *allocate(size_t count, size_t size);

/* Resizes to `count` items. Items beyond the old end are not zeroed. */
void *reallocate(void *items, size_t count, size_t size);

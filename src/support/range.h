/* Addresses from `start` up to `end`. */
#pragma once

#include "support/vec.h"

struct range {
    u64 start, end;
};

typedef vec(struct range) range_vec;

static inline bool in_range(struct range range, u64 address)
{
    return address >= range.start && address < range.end;
}

/* For bsearch(): the key is an address, and the element a range or a structure that starts with one. */
static inline int compare_with_range(const void *key, const void *element)
{
    const u64 *address = key;
    const struct range *range = element;
    return *address < range->start ? -1 : *address >= range->end;
}

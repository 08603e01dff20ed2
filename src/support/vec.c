#include "support/vec.h"

#include "support/diag.h"

void *grow_array(void *array, u32 *capacity, size_t wanted, size_t element_size)
{
    if (wanted > UINT32_MAX)
        refuse("a table would have more than 2^32 entries; split the program");
    size_t roomy = (size_t)*capacity + *capacity / 2 + 8;
    *capacity = MIN(MAX(wanted, roomy), UINT32_MAX);
    return reallocate(array, *capacity, element_size);
}

int compare_u32(const void *a, const void *b)
{
    return COMPARE(*(const u32 *)a, *(const u32 *)b);
}

int compare_u64(const void *a, const void *b)
{
    return COMPARE(*(const u64 *)a, *(const u64 *)b);
}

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

static void sort_by_insertion(u32 *at, u32 count)
{
    for (u32 i = 1; i < count; i++) {
        u32 number = at[i], place = i;
        for (; place && at[place - 1] > number; place--)
            at[place] = at[place - 1];
        at[place] = number;
    }
}

static void sort_by_byte(u32 *to, const u32 *from, u32 count, int shift)
{
    u32 next[UINT8_MAX + 2] = {};
    for (u32 i = 0; i < count; i++)
        next[(u8)(from[i] >> shift) + 1]++;
    for (u32 byte = 1; byte <= UINT8_MAX; byte++)
        next[byte] += next[byte - 1];
    for (u32 i = 0; i < count; i++)
        to[next[(u8)(from[i] >> shift)]++] = from[i];
}

void sort_numbers(u32_vec *numbers)
{
    enum { FEW = 64 };
    u32 count = numbers->count;
    if (count <= FEW) {
        sort_by_insertion(numbers->at, count);
        return;
    }
    reserve(numbers, 2 * (size_t)count);
    for (int shift = 0; shift < 32; shift += 16) {
        sort_by_byte(numbers->at + count, numbers->at, count, shift);
        sort_by_byte(numbers->at, numbers->at + count, count, shift + 8);
    }
}

int compare_u32(const void *a, const void *b)
{
    return COMPARE(*(const u32 *)a, *(const u32 *)b);
}

int compare_u64(const void *a, const void *b)
{
    return COMPARE(*(const u64 *)a, *(const u64 *)b);
}

/* Growable arrays. A zeroed one is empty; pushing may move the elements. */
#pragma once

#include "support/memory.h"

#include <stdlib.h>
#include <string.h>

#define vec(type)            \
    struct {                 \
        type *at;            \
        u32 count, capacity; \
    }

typedef vec(u32) u32_vec;
typedef vec(const char *) string_vec;

void *grow_array(void *array, u32 *capacity, size_t wanted, size_t element_size);

/* NOLINTBEGIN(bugprone-sizeof-expression, bugprone-macro-parentheses) */
#define reserve(v, wanted)                                                                                     \
    ((wanted) > (v)->capacity ? (void)((v)->at = grow_array((v)->at, &(v)->capacity, wanted, sizeof *(v)->at)) \
                              : (void)0)

/* The value must not read or change the vector's count. */
#define push(v, ...) (reserve(v, (size_t)(v)->count + 1), (v)->at[(v)->count++] = (__VA_ARGS__))
#define pop(v) ((v)->at[--(v)->count])
#define last_of(v) ((v)->at[(v)->count - 1])

/* Lengthens the vector with zeroes to at least `wanted` elements. */
#define extend(v, wanted)                                                               \
    do {                                                                                \
        if ((wanted) > (v)->count) {                                                    \
            reserve(v, wanted);                                                         \
            memset((v)->at + (v)->count, 0, ((wanted) - (v)->count) * sizeof *(v)->at); \
            (v)->count = (wanted);                                                      \
        }                                                                               \
    } while (0)

#define push_all(v, more)                                                              \
    do {                                                                               \
        reserve(v, (size_t)(v)->count + (more)->count);                                \
        if ((more)->count)                                                             \
            memcpy((v)->at + (v)->count, (more)->at, (more)->count * sizeof *(v)->at); \
        (v)->count += (more)->count;                                                   \
    } while (0)

#define sort(v, compare) ((v)->count ? qsort((v)->at, (v)->count, sizeof *(v)->at, compare) : (void)0)
#define for_each(item, v) for (auto item = (v)->at; item && item < (v)->at + (v)->count; item++)
/* NOLINTEND(bugprone-sizeof-expression, bugprone-macro-parentheses) */

/* Far quicker than sort(). */
void sort_numbers(u32_vec *numbers);

int compare_u32(const void *a, const void *b);
int compare_u64(const void *a, const void *b);

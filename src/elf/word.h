/* Words of data that hold an address, or a distance from themselves. They are the same on every CPU. */
#pragma once

#include "support/base.h"

enum { WORD = 8 }; /* The size of a pointer. */

/* Each back end numbers the fields of its instructions from FIELD_ARCH; see ir/field.h. */
enum { FIELD_NONE, FIELD_ABS16, FIELD_ABS32, FIELD_ABS64, FIELD_REL16, FIELD_REL32, FIELD_REL64, FIELD_ARCH };

static inline bool is_word_field(unsigned field)
{
    return field != FIELD_NONE && field < FIELD_ARCH;
}

static inline size_t word_size(unsigned field)
{
    static const u8 sizes[FIELD_ARCH] = { [FIELD_ABS16] = 2, [FIELD_ABS32] = 4, [FIELD_ABS64] = 8,
                                          [FIELD_REL16] = 2, [FIELD_REL32] = 4, [FIELD_REL64] = 8 };
    return sizes[field];
}

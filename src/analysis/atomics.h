#pragma once

#include "ir/ir.h"

/* A bitset, by id, of the blocks that may start between a load-linked and its store-conditional. Nothing may be added
 * there: on real hardware, a store or a call can make the pair fail forever. */
u64 *find_reservations(const struct program *prog);

/* Whether one is open after the instruction. */
static inline bool stays_reserved(struct gist gist, bool is_reserved)
{
    return (gist.flags & FORM_RESERVES) || (is_reserved && !(gist.flags & FORM_RELEASES) && !gist.is_call);
}

#pragma once

#include "ir/ir.h"

/* A bitset, by id, of the blocks that may start between a load-linked and its store-conditional. Nothing may be added
 * there: on real hardware, a store or a call can make the pair fail forever. */
u64 *find_reservations(const struct program *prog);

/* Whether one is open after the instruction. */
static inline bool stays_reserved(const struct form *form, bool is_reserved)
{
    return (form->flags & FORM_RESERVES) || (is_reserved && !(form->flags & FORM_RELEASES) && !is_call(form));
}

/* Reading what x86-64 compilers and linkers wrote. */
#pragma once

#include "arch.h"
#include "x86_64/decode.h"

struct new_reloc x86_reloc_for(const struct form *form, u32 old_type);
struct reloc_use x86_classify_reloc(const struct reloc_site *site);
bool x86_match_switch(struct lifter *l, u32 jump, struct switch_shape *shape);

#pragma once

#include "ir/ir.h"

/* The assembly for one instruction at an address, or its bytes if it has none. Valid until the next call. */
const char *insn_text(const struct program *prog, const u8 *bytes, size_t size, u64 address);

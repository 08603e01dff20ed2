/* The hooks of arch/semantics.h. */
#pragma once

#include "semantics.h"

extern const struct semantics aarch64_semantics;

/* evaluate.c */
bool aarch64_evaluate(const struct form *form, const struct known *known, unsigned reg, u64 *result);
enum verdict aarch64_decide(const struct form *form, const struct known *known);

/* The constant that the 13 bits N:immr:imms of a logical instruction stand for, or 0 if none. */
u64 aarch64_bit_pattern(u32 encoding);

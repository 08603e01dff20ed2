/* The hooks of arch/semantics.h. */
#pragma once

#include "semantics.h"

extern const struct semantics ppc64_semantics;

/* evaluate.c */
bool ppc64_evaluate(const struct form *form, const struct known *known, unsigned reg, u64 *result);
enum verdict ppc64_decide(const struct form *form, const struct known *known);

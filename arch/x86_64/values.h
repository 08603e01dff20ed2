/* The hooks of arch/semantics.h. */
#pragma once

#include "semantics.h"

extern const struct semantics x86_semantics;

/* evaluate.c */
bool x86_evaluate(const struct form *form, const struct known *known, unsigned reg, u64 *result);
enum verdict x86_decide(const struct form *form, const struct known *known);

/* The byte of a conditional jump whose low four bits are its condition, or -1. */
int x86_condition_byte(const struct form *form);

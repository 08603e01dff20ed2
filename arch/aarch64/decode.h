/* What AArch64 instructions do to registers and memory. */
#pragma once

#include "semantics.h"

/* x0 to x30 are 0 to 30. The zero register is in no set. */
enum { A64_FP = 29, A64_LR = 30, A64_SP = 31, A64_V0 = 32, A64_FLAGS = 64 };

/* Fills in a form from its `bytes`. It arrives zeroed but for bytes, size and field, with base and dest NO_REG. */
void aarch64_describe(struct form *form);

/* Also gives the lowest bit of each operand's field. */
struct operands aarch64_operands(const struct form *form, u8 positions[MAX_OPERANDS]);

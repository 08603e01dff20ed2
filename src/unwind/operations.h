/* The operations of a DWARF expression, in unwind rules and in debug information. */
#pragma once

#include "support/bytes.h"

/* One letter for each operand:
 *   1 2 4 8  a constant of that size     u  a LEB128 constant      b B  a block, with a LEB128 or a one-byte length
 *   a  an address                        x  the index of one       r    a register
 *   w t  an entry of the unit, in 4 bytes or in LEB128             g    an entry of the section
 *   e  the length of the operations that are evaluated on entry to the function
 * and one for each thing that the operation uses:
 *   m  memory      f  the frame base     c  a place in the frame
 * Null for one that we do not know, or that calls another expression and so may rely on anything. */
const char *operands_of(u8 operation);

/* Returns false, and reads nothing, unless the letter is that of a constant or a block. */
bool skip_constant(struct reader *in, char letter);

/* The register that is part of the operation's own byte, or -1. */
int register_in(u8 operation);

/* For the expression of an unwind rule. Whether it uses nothing but constants, registers and memory, */
bool is_movable_expression(struct reader in);

/* and whether such a one names the register. */
bool reads_column(struct reader in, u32 column);

/* In an object file, a branch to another section leads to a slot, as one to another file does. But the code there
 * need not follow the ABI. */
#pragma once

#include "ir/ir.h"

/* Whether a direct call or jump may lead to such code: a cold part, a fragment that the compiler outlined, or one of
 * its helpers. That may use any register, and the frame of the code that it serves. */
bool reaches_private_code(const struct program *prog, const struct insn *insn);

/* Some of the registers that the compiler knew the function to spoil. It saw into the callees of the same file, and may
 * keep a value in any register that those leave alone. */
regset known_to_spoil(const struct program *prog, const struct function *function);

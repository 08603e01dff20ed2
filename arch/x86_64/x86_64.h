/* The x86-64 back end. */
#pragma once

#include "arch.h"

extern const struct arch x86_64;

/* The same, with what the file changes. */
const struct arch *x86_64_for(const struct elf_file *elf);

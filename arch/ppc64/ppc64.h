/* The 64-bit Power back end: ELFv1 and ELFv2, in either byte order. docs/ppc64.md explains the conventions. */
#pragma once

#include "arch.h"

const struct arch *ppc64_for(const struct elf_file *elf);

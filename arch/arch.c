#include "arch.h"

#include "aarch64/aarch64.h"
#include "support/diag.h"

const struct arch *arch_of(const struct elf_file *elf)
{
    if (elf->header.e_machine == EM_AARCH64)
        return &aarch64;
    refuse("built for a CPU that pleat does not know (ELF machine %u); build it for aarch64, or leave it as it is",
           elf->header.e_machine);
}

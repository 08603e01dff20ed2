#include "arch.h"

#include "aarch64/aarch64.h"
#include "ppc64/ppc64.h"
#include "support/diag.h"
#include "x86_64/x86_64.h"

const struct arch *arch_of(const struct elf_file *elf)
{
    if (elf->header.e_machine == EM_AARCH64)
        return &aarch64;
    if (elf->header.e_machine == EM_PPC64)
        return ppc64_for(elf);
    if (elf->header.e_machine == EM_X86_64)
        return x86_64_for(elf);
    refuse("built for a CPU that pleat does not know (ELF machine %u); build it for aarch64, ppc64 or x86-64, or "
           "leave it as it is",
           elf->header.e_machine);
}

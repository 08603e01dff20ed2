#include "analysis/private_code.h"

#include "elf/unlinked.h"

#include <ctype.h>

/* A mangled name is reserved too, but has a capital. */
static bool may_name_helper(const char *name)
{
    return name[0] == '_' && !isupper((u8)name[1]);
}

bool reaches_private_code(const struct program *prog, const struct insn *insn)
{
    const struct elf_file *elf = &prog->elf;
    const struct place *place = elf->externals ? target_place(prog, insn->target) : nullptr;
    if (!place || place->block || place->section != elf->externals->index)
        return false;
    u8 kind = gist_of(prog, insn).kind;
    const Elf64_Sym *symbol = &elf->symtab.at[external_at(elf, place->offset)->symbol];
    return (kind == INSN_CALL || kind == INSN_JUMP) &&
           (ELF64_ST_BIND(symbol->st_info) == STB_LOCAL || may_name_helper(symbol_name(&elf->symtab, symbol)));
}

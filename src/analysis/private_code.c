#include "analysis/private_code.h"

#include "arch.h"
#include "elf/unlinked.h"

#include <ctype.h>

/* A mangled name is reserved too, but has a capital. */
static bool may_name_helper(const char *name)
{
    return name[0] == '_' && !isupper((u8)name[1]);
}

/* Null unless it is a call or a jump to a slot. */
static const Elf64_Sym *branch_symbol(const struct program *prog, const struct insn *insn)
{
    const struct elf_file *elf = &prog->elf;
    const struct place *place = elf->externals ? target_place(prog, insn->target) : nullptr;
    if (!place || place->block || place->section != elf->externals->index)
        return nullptr;
    u8 kind = gist_of(prog, insn).kind;
    return kind == INSN_CALL || kind == INSN_JUMP ? &elf->symtab.at[external_at(elf, place->offset)->symbol] : nullptr;
}

bool reaches_private_code(const struct program *prog, const struct insn *insn)
{
    const Elf64_Sym *symbol = branch_symbol(prog, insn);
    return symbol &&
           (ELF64_ST_BIND(symbol->st_info) == STB_LOCAL || may_name_helper(symbol_name(&prog->elf.symtab, symbol)));
}

regset known_to_spoil(const struct program *prog, const struct function *function)
{
    regset spoiled = NO_REGS;
    for_each_block(block, function)
        for_each_insn(insn, block) {
            const struct form *form = form_of(prog, insn);
            const Elf64_Sym *symbol = branch_symbol(prog, insn);
            if (symbol ? symbol->st_shndx == SHN_UNDEF && !reaches_private_code(prog, insn)
                       : form->kind == INSN_CALL_INDIRECT)
                return ~prog->arch->preserved;
            spoiled |= form->flags & FORM_UNKNOWN ? NO_REGS : form->writes;
        }
    return spoiled;
}

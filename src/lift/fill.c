#include "lift/fill.h"

#include "elf/debug_sections.h"
#include "support/diag.h"

bool is_settled_word(const struct elf_file *elf, const Elf64_Rela *rela, struct reloc_use use)
{
    return is_word_field(use.field) && (use.role == RELOC_DIRECT || use.role == RELOC_BRANCH) &&
           is_settled(elf, &elf->symtab.at[ELF64_R_SYM(rela->r_info)]);
}

static u64 value_for(struct elf_file *elf, const struct section *holder, const Elf64_Rela *rela, struct reloc_use use)
{
    u32 index = ELF64_R_SYM(rela->r_info);
    const Elf64_Sym *symbol = &elf->symtab.at[index];
    const struct section *section = symbol_section(elf, symbol);

    /* Tables describe this file's copy of a function, whichever the linker chooses. */
    bool is_described =
        section->role == SECTION_CODE && (holder->role == SECTION_FRAMES || holder->role == SECTION_DEBUG);
    if (is_described || is_settled_word(elf, rela, use) || (section->index && !is_allocated(section)) || !index)
        return symbol->st_value + rela->r_addend;
    return elf->externals->in.sh_addr +
           external_slot(elf, (struct external){ rela->r_addend, index, WAY_OF_WORD }).offset;
}

void fill_word(struct program *prog, const struct section *section, struct reader contents, const Elf64_Rela *rela,
               struct reloc_use use)
{
    if (!is_word_field(use.field))
        return;
    skip_bytes(&contents, rela->r_offset - section->in.sh_addr);
    struct spot spot = { (u8 *)skip_bytes(&contents, word_size(use.field)), word_size(use.field), rela->r_offset, 0,
                         prog->elf.big_endian };
    if (contents.failed)
        refuse("truncated or damaged: a relocation lies outside %s; compile it again", section->name);
    write_address(prog->arch, use.field, &spot, value_for(&prog->elf, section, rela, use));
}

void fill_data(struct program *prog)
{
    const struct elf_file *elf = &prog->elf;
    for_each(table, &elf->sections) {
        const struct section *section = &elf->sections.at[table->role == SECTION_EVIDENCE ? table->in.sh_info : 0];
        if (!section->bytes || section->role == SECTION_CODE)
            continue;
        struct reader contents =
            section->role == SECTION_DEBUG ? unpacked_contents(elf, section) : contents_of_section(elf, section);
        struct relocations relocations = relocations_in(elf, table);
        for_each(rela, &relocations)
            fill_word(prog, section, contents, rela,
                      prog->arch->classify_reloc(&(struct reloc_site){ .type = ELF64_R_TYPE(rela->r_info) }));
    }
}

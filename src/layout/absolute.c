/* An absolute symbol whose value lies inside the program may be an address, as ABSOLUTE(.) in a linker script is, or a
 * size that only looks like one. Nothing says which, so both readings must stay true: what lies there may not move. */
#include "layout/layout.h"
#include "support/diag.h"

static bool has_moved(const struct elf_file *elf, u64 address)
{
    const struct section *section = section_before(elf, address);
    return section && address <= input_end(section) &&
           (section->address != section->in.sh_addr || (address != section->in.sh_addr && !moves_whole(section)));
}

static bool is_in_doubt(const struct program *prog, u32 index)
{
    static const char *const sizes[] = { "_binary_*_size", nullptr };
    const struct symbol_table *table = &prog->elf.symtab;
    const Elf64_Sym *symbol = &table->at[index];
    bool is_placed = prog->symtab[index].at.section || prog->symtab[index].at.block;
    return symbol->st_shndx == SHN_ABS && symbol->st_value && !is_placed && has_moved(&prog->elf, symbol->st_value) &&
           !matches_any(symbol_name(table, symbol), sizes);
}

void require_absolute_symbols_true(const struct program *prog)
{
    const struct elf_file *elf = &prog->elf;
    u32 first = 1;
    while (first < elf->symtab.count && !is_in_doubt(prog, first))
        first++;
    for_each(table, &elf->sections) {
        if (first >= elf->symtab.count || table->role != SECTION_EVIDENCE ||
            !is_allocated(&elf->sections.at[table->in.sh_info]))
            continue;
        struct relocations relocations = relocations_in(elf, table);
        for_each(rela, &relocations) {
            u32 index = ELF64_R_SYM(rela->r_info);
            if (index < elf->symtab.count && is_in_doubt(prog, index))
                refuse("the absolute symbol %s may be the address of something that moves; define it relative to its "
                       "section, without ABSOLUTE()",
                       symbol_name(&elf->symtab, &elf->symtab.at[index]));
        }
    }
}

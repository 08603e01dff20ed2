/* Which section each symbol moves with. */
#include "lift/lifter.h"

bool is_mapping_symbol(const struct program *prog, const char *name)
{
    const struct arch *arch = prog->arch;
    return arch->code_mark && (has_prefix(name, arch->code_mark) || has_prefix(name, arch->data_mark)) &&
           (name[2] == '\0' || name[2] == '.');
}

/* Section 0 means that it does not move. */
static struct place symbol_place(const struct program *prog, const struct symbol_table *table, const Elf64_Sym *symbol)
{
    u64 value = symbol->st_value;
    struct place fixed = { .offset = (i64)value };
    if (ELF64_ST_TYPE(symbol->st_info) == STT_TLS)
        return fixed;

    /* The address of an imported function may be that of its PLT entry. */
    if (symbol->st_shndx == SHN_UNDEF)
        return value ? input_place(prog, value) : fixed;

    if (symbol->st_shndx >= SHN_LORESERVE) {
        static const char *const mislabelled[] = { "_DYNAMIC", "_GLOBAL_OFFSET_TABLE_", "__GNU_EH_FRAME_HDR", nullptr };
        bool is_address =
            ELF64_ST_TYPE(symbol->st_info) != STT_FILE && matches_any(symbol_name(table, symbol), mislabelled);
        return is_address && !is_unlinked(&prog->elf) ? input_place(prog, value) : fixed;
    }

    /* lld gives some section symbols a value, and yet counts their addends from the section's start. */
    const struct section *section = &prog->elf.sections.at[symbol->st_shndx];
    if (ELF64_ST_TYPE(symbol->st_info) == STT_SECTION)
        return (struct place){ .section = section->index };

    /* Going by the section, not by what lies at the address, keeps the end of one thing apart from the start of
     * the next. Only symbols that the linker defines lie outside their section. */
    if (is_allocated(section) && value - section->in.sh_addr > section->in.sh_size) {
        struct place place = input_place(prog, value);
        if (place.section || value < section->in.sh_addr)
            return place;
    }
    return (struct place){ .section = section->index, .offset = (i64)(value - section->in.sh_addr) };
}

static struct symbol_place *place_table(const struct program *prog, const struct symbol_table *table)
{
    struct symbol_place *places = allocate(table->count, sizeof *places);
    for (u32 i = 0; i < table->count; i++)
        places[i].at = symbol_place(prog, table, &table->at[i]);
    return places;
}

void place_symbols(struct program *prog)
{
    const struct symbol_table *table = &prog->elf.symtab;
    prog->symtab = place_table(prog, table);
    prog->dynsym = place_table(prog, &prog->elf.dynsym);

    /* Mapping symbols in code are made anew. Those that served relocations or old tables go. */
    for (u32 i = 1; i < table->count; i++) {
        const Elf64_Sym *symbol = &table->at[i];
        const struct section *section = &prog->elf.sections.at[prog->symtab[i].at.section];
        bool is_local = ELF64_ST_BIND(symbol->st_info) == STB_LOCAL;
        bool is_stale = section->role == SECTION_CODE ? is_mapping_symbol(prog, symbol_name(table, symbol))
                                                      : is_local && is_rebuilt(section) && prog->symtab[i].at.offset;
        prog->symtab[i].is_dropped = is_stale || is_dropped(section) || ELF64_ST_TYPE(symbol->st_info) == STT_SECTION;
    }
}

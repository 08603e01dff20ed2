/* Which symbols stay, and their new numbers in relocations and groups. */
#include "strip/stripper.h"

enum { SHT_LLVM_ADDRESS_SIGNIFICANCE = 0x6fff4c03 };

static u32 mark_symbol(struct stripper *s, u64 symbol)
{
    require(symbol < s->symbols.count);
    s->symbols.at[symbol] = true;
    return symbol;
}

static u32 renumber_symbol(struct stripper *s, u64 symbol)
{
    return s->symbols.at[symbol];
}

static void map_relocations(struct stripper *s, const struct part *part, u32 (*map)(struct stripper *, u64))
{
    Elf_Data *entries = entries_of(part);
    for (int i = 0, count = entry_count(s, part); i < count; i++) {
        GElf_Rela with_addend;
        GElf_Rel plain;
        if (part->header.sh_type == SHT_RELA) {
            require(gelf_getrela(entries, i, &with_addend));
            with_addend.r_info = GELF_R_INFO(map(s, GELF_R_SYM(with_addend.r_info)), GELF_R_TYPE(with_addend.r_info));
            gelf_update_rela(entries, i, &with_addend);
        } else {
            require(gelf_getrel(entries, i, &plain));
            plain.r_info = GELF_R_INFO(map(s, GELF_R_SYM(plain.r_info)), GELF_R_TYPE(plain.r_info));
            gelf_update_rel(entries, i, &plain);
        }
    }
}

static void map_symbol_uses(struct stripper *s, u32 (*map)(struct stripper *, u64))
{
    for_each(part, &s->parts) {
        if (!part->index || is_loaded(s, part) || part_at(s, part->header.sh_link) != s->symtab)
            continue;
        if (holds_relocations(part))
            map_relocations(s, part, map);
        else if (part->header.sh_type == SHT_GROUP)
            part->header.sh_info = map(s, part->header.sh_info);
        else if (part->header.sh_type != SHT_LLVM_ADDRESS_SIGNIFICANCE)
            require(false);
        else if (map == renumber_symbol && s->has_changed)
            remove_part(s, part); /* Without it, a linker assumes that every address matters. */
    }
}

static bool keeps_unused_symbol(const struct stripper *s, const GElf_Sym *symbol, const char *name)
{
    const struct stripping *wanted = s->wanted;
    if (is_listed(&wanted->kept_symbols, name, wanted->has_wildcards))
        return true;
    if (is_listed(&wanted->removed_symbols, name, wanted->has_wildcards))
        return false;
    if (GELF_ST_TYPE(symbol->st_info) == STT_FILE)
        return wanted->keeps_file_symbols || !wanted->level;
    if (GELF_ST_BIND(symbol->st_info) != STB_LOCAL)
        return !s->is_linked || wanted->level != STRIP_UNNEEDED;
    if (!s->is_linked && name[0] == '$')
        return true; /* A mapping symbol, by which the linker tells code from data. */
    return wanted->level != STRIP_UNNEEDED && !wanted->discards_locals &&
           !(wanted->discards_labels && has_prefix(name, ".L"));
}

void choose_symbols(struct stripper *s)
{
    struct part *table = s->symtab, *names = part_at(s, table->header.sh_link);
    require(names->header.sh_type == SHT_STRTAB && !is_loaded(s, names) && !is_loaded(s, table));
    extend(&s->symbols, MAX(1, entry_count(s, table)));
    map_symbol_uses(s, mark_symbol);
    s->symbols.at[0] = 0;
    add_name(names, "");

    Elf_Data *entries = entries_of(table);
    u32 count = 1;
    table->header.sh_info = 1;
    for (u32 i = 1; i < s->symbols.count; i++) {
        GElf_Sym symbol;
        require(gelf_getsym(entries, i, &symbol));
        const char *name = elf_strptr(s->in, table->header.sh_link, symbol.st_name);
        require(name);
        bool is_used = s->symbols.at[i], is_homeless = is_in_section(&symbol) && !part_at(s, symbol.st_shndx)->index;
        if (is_used && is_homeless)
            give_up("a relocation needs section %s; do not remove it", part_at(s, symbol.st_shndx)->name);
        if (!is_used && (is_homeless || !keeps_unused_symbol(s, &symbol, name)))
            continue;
        symbol.st_name = add_name(names, name);
        gelf_update_sym(entries, count, &symbol);
        s->symbols.at[i] = count++;
        if (GELF_ST_BIND(symbol.st_info) == STB_LOCAL)
            table->header.sh_info = count;
    }
    s->has_changed |= count != s->symbols.count;
    table->data.d_size = MIN(table->data.d_size, gelf_fsize(s->in, ELF_T_SYM, count, EV_CURRENT));
    map_symbol_uses(s, renumber_symbol);
    if (count == 1 && s->is_linked && s->wanted->level == STRIP_UNNEEDED) {
        remove_part(s, table);
        if (names != s->section_names)
            remove_part(s, names);
    }
}

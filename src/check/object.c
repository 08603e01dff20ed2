/* An object file is checked as if linked. Its sections get the addresses that layout made up, and the relocations of
 * its words are applied, so that the other checks can read it as they read a program. */
#include "arch.h"
#include "check/checker.h"
#include "elf/debug_sections.h"
#include "elf/unlinked.h"

static struct section *written_section(const struct checker *c, const struct section *section)
{
    return section == c->prog->elf.externals ? c->written.elf.externals
                                             : &c->written.elf.sections.at[section->new_index];
}

static void check_header(const struct checker *c, const struct section *section)
{
    const struct section *found = written_section(c, section);
    const Elf64_Shdr *was = &section->in, *is = &found->in;
    if (strcmp(found->name, section->name) != 0 || is->sh_type != was->sh_type || is->sh_flags != was->sh_flags ||
        is->sh_addralign < was->sh_addralign || is->sh_size != section->size ||
        is->sh_link != c->prog->elf.sections.at[was->sh_link].new_index)
        fault(c, section->address, "a section header is wrong");
}

/* Reading the file gave it other addresses. */
static void move_to_plan(struct checker *c)
{
    struct elf_file *elf = &c->written.elf;
    u64 *shifts = allocate(elf->sections.count, sizeof *shifts);
    elf->by_address.count = 0;
    for_each(entry, &c->prog->elf.by_address) {
        struct section *section = written_section(c, *entry);
        shifts[section->index] = (*entry)->address - section->in.sh_addr;
        section->in.sh_addr = (*entry)->address;
        push(&elf->by_address, section);
    }
    elf->externals->in.sh_size = c->prog->elf.externals->size;
    free(elf->externals->bytes);
    elf->externals->bytes = c->prog->elf.externals->bytes;

    for_each(symbol, &elf->symtab)
        if (ELF64_ST_TYPE(symbol->st_info) != STT_TLS)
            ((Elf64_Sym *)symbol)->st_value += shifts[symbol_section(elf, symbol)->index];
    for (u32 i = 0; i < elf->sections.count; i++)
        for_each(rela, &c->new_relocations[i])
            ((Elf64_Rela *)rela)->r_offset += shifts[i];
    free(shifts);
}

static struct relocations *relocations_by_section(const struct elf_file *elf)
{
    struct relocations *by_section = allocate(elf->sections.count, sizeof *by_section);
    for_each(table, &elf->sections) {
        const struct section *section = table->in.sh_type == SHT_RELA ? &elf->sections.at[table->in.sh_info] : nullptr;
        if (!section || !(is_allocated(section) || section == debug_section(elf, ".debug_frame")))
            continue;
        struct relocations found = by_section[section->index] = relocations_in(elf, table);
        sort_relocations((Elf64_Rela *)found.at, found.count);
    }
    return by_section;
}

static bool is_in_place(const struct checker *c, u32 index, const Elf64_Sym *is)
{
    const struct program *prog = c->prog;
    const struct symbol_place *place = &prog->symtab[index];
    const Elf64_Sym *was = &prog->elf.symtab.at[index];
    const struct section *section = symbol_section(&prog->elf, was);
    if (is->st_shndx != (section->index ? section->new_index : was->st_shndx))
        return false;
    if (!section->index || ELF64_ST_TYPE(was->st_info) == STT_TLS)
        return is->st_value == was->st_value && is->st_size == was->st_size;
    return is->st_value == (place->descriptor ? address_of(prog, place->descriptor) : place_address(prog, place->at));
}

static void check_symbol(const struct checker *c, u32 index)
{
    const struct symbol_table *input = &c->prog->elf.symtab, *output = &c->written.elf.symtab;
    const Elf64_Sym *was = &input->at[index];
    u32 new_index = c->prog->symtab[index].new_index;
    bool is_local = ELF64_ST_BIND(was->st_info) == STB_LOCAL;
    if (!new_index && is_local)
        return;
    if (!new_index || new_index >= output->count)
        fault(c, 0, "a symbol is lost");

    const Elf64_Sym *is = &output->at[new_index];
    if (strcmp(symbol_name(input, was), symbol_name(output, is)) != 0 || is->st_info != was->st_info ||
        ELF64_ST_VISIBILITY(is->st_other) != ELF64_ST_VISIBILITY(was->st_other) ||
        is_local != (new_index < output->section->in.sh_info))
        fault(c, is->st_value, "a symbol has another name or kind");
    if (!is_in_place(c, index, is))
        fault(c, is->st_value, "a symbol has the wrong value");
}

static const char *group_name(const struct elf_file *elf, u32 index)
{
    const Elf64_Sym *symbol = &elf->symtab.at[index < elf->symtab.count ? index : 0];
    return ELF64_ST_TYPE(symbol->st_info) == STT_SECTION ? symbol_section(elf, symbol)->name
                                                         : symbol_name(&elf->symtab, symbol);
}

static void check_group(const struct checker *c, const struct section *group)
{
    const struct elf_file *input = &c->prog->elf, *output = &c->written.elf;
    const struct section *found = written_section(c, group);
    struct reader was = contents_of_section(input, group), is = contents_of_section(output, found);
    u32 old_name = elf64_getshdr(elf_getscn(input->handle, group->index))->sh_info;
    bool is_same = strcmp(group_name(input, old_name), group_name(output, found->in.sh_info)) == 0 &&
                   read_uint(&was, 4) == read_uint(&is, 4);
    while (is_same && was.at < was.end) {
        u32 member = input->sections.at[read_uint(&was, 4)].new_index;
        is_same = !member || member == read_uint(&is, 4);
    }
    if (!is_same || is.at != is.end)
        fault(c, 0, "a group has another name or other members");
}

void link_word(const struct checker *c, u8 *word, const Elf64_Rela *rela, unsigned field, u64 symbol)
{
    bool is_distance = field_of(c->prog->arch, field)->origin == FROM_PC;
    store_uint(word, word_size(field), c->written.elf.big_endian,
               symbol + rela->r_addend - (is_distance ? rela->r_offset : 0));
}

/* Unwind tables are made anew, so they may name whatever the input's did. `old_symbols` is by new index. */
static void link_table(const struct checker *c, const struct section *section, const u32 *old_symbols)
{
    const struct elf_file *elf = &c->written.elf;
    struct reader contents =
        is_allocated(section) ? contents_of_section(elf, section) : unpacked_contents(elf, section);
    for_each(rela, &c->new_relocations[section->index]) {
        struct reloc_use use =
            c->prog->arch->classify_reloc(&(struct reloc_site){ .type = ELF64_R_TYPE(rela->r_info) });
        const Elf64_Sym *symbol = &elf->symtab.at[ELF64_R_SYM(rela->r_info)];
        u64 value = symbol->st_value;
        struct reader in = contents;
        skip_bytes(&in, rela->r_offset - section->in.sh_addr);
        u8 *word = use.role == RELOC_DIRECT && is_word_field(use.field) ? (u8 *)skip_bytes(&in, word_size(use.field))
                                                                        : nullptr;
        if (is_allocated(section) && !is_settled(elf, symbol)) {
            struct external external = { rela->r_addend, old_symbols[ELF64_R_SYM(rela->r_info)], WAY_OF_WORD };
            u64 id = find_interned(&c->prog->elf.external_ids, &external, sizeof external);
            value = elf->externals->in.sh_addr + (id - 1) * SLOT_SIZE - rela->r_addend;
            in.failed |= !id;
        }
        if (!word || in.failed)
            fault(c, rela->r_offset, "the unwind data has a wrong relocation");
        link_word(c, word, rela, use.field, value);
    }
}

static void link_tables(const struct checker *c)
{
    const struct elf_file *input = &c->prog->elf, *output = &c->written.elf;
    u32 *old_symbols = allocate(output->symtab.count, sizeof *old_symbols);
    for (u32 i = 1; i < input->symtab.count; i++)
        old_symbols[c->prog->symtab[i].new_index] = i;
    for_each(section, &output->sections)
        if (section->role != SECTION_COPIED && section->role != SECTION_CODE)
            link_table(c, section, old_symbols);
    free(old_symbols);
}

void link_object(struct checker *c)
{
    const struct elf_file *input = &c->prog->elf;
    input->externals->role = SECTION_COPIED; /* It was left out of the file, but its slots still have addresses. */
    for_each(section, &input->sections)
        if (section->new_index)
            check_header(c, section);
    c->old_relocations = relocations_by_section(input);
    c->new_relocations = relocations_by_section(&c->written.elf);
    move_to_plan(c);

    for (u32 i = 1; i < input->symtab.count; i++)
        check_symbol(c, i);
    for_each(section, &input->sections)
        if (section->new_index && section->in.sh_type == SHT_GROUP)
            check_group(c, section);
    link_tables(c);
    check_relocations(c);
    free(c->old_relocations);
    free(c->new_relocations);
}

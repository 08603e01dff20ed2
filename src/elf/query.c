/* Looking things up in the input. */
#include "elf/file.h"

struct section *section_named(const struct elf_file *elf, const char *name)
{
    for_each(section, &elf->sections)
        if (strcmp(section->name, name) == 0)
            return section;
    return nullptr;
}

struct section *section_with_role(const struct elf_file *elf, enum section_role role)
{
    for_each(section, &elf->sections)
        if (section->role == role)
            return section;
    return nullptr;
}

const Elf64_Phdr *segment_of_type(const struct elf_file *elf, u32 type)
{
    for_each(segment, &elf->segments)
        if (segment->p_type == type)
            return segment;
    return nullptr;
}

u8 *dynamic_field(const struct elf_file *elf, i64 tag)
{
    for_each(section, &elf->sections)
        for (u64 at = 0; section->in.sh_type == SHT_DYNAMIC && at + sizeof(Elf64_Dyn) <= section->size;
             at += sizeof(Elf64_Dyn))
            if ((i64)load_uint(section->bytes + at, sizeof tag, elf->big_endian) == tag)
                return section->bytes + at + sizeof tag;
    return nullptr;
}

static struct section *find_before(const struct elf_file *elf, u64 address, bool is_new)
{
    struct section *const *sections = elf->by_address.at;
    u32 count =
        count_while(i, elf->by_address.count, (is_new ? sections[i]->address : sections[i]->in.sh_addr) <= address);
    while (count--)
        if (occupies_memory(sections[count]) && (sections[count]->in.sh_size || is_unlinked(elf)))
            return sections[count];
    return nullptr;
}

struct section *section_before(const struct elf_file *elf, u64 address)
{
    return find_before(elf, address, false);
}

struct section *new_section_before(const struct elf_file *elf, u64 address)
{
    return find_before(elf, address, true);
}

struct reader contents_of_section(const struct elf_file *elf, const struct section *section)
{
    return (struct reader){ section->bytes, section->bytes + section->in.sh_size, elf->big_endian, false };
}

struct section *relocations_for(const struct elf_file *elf, const struct section *section)
{
    for_each(table, &elf->sections)
        if (table->role == SECTION_EVIDENCE && table->in.sh_info == section->index)
            return table;
    return nullptr;
}

u64 count_dynamic_relocations(const struct elf_file *elf, u32 type)
{
    u64 count = 0;
    for_each(section, &elf->sections) {
        if (!holds_dynamic_relocations(section))
            continue;
        struct relocations relocations = relocations_in(elf, section);
        for_each(rela, &relocations)
            count += ELF64_R_TYPE(rela->r_info) == type;
    }
    return count;
}

static int compare_pairs(const void *a, const void *b)
{
    const u64 *x = a, *y = b;
    return x[0] != y[0] ? COMPARE(x[0], y[0]) : COMPARE(x[1], y[1]);
}

/* Linkers read those of one place in order, and glibc's qsort is not always stable. */
void sort_relocations(Elf64_Rela *relocations, u32 count)
{
    struct ranked {
        u64 offset, rank;
        Elf64_Rela rela;
    } *ranked = allocate(count, sizeof *ranked);
    for (u32 i = 0; i < count; i++)
        ranked[i] = (struct ranked){ relocations[i].r_offset, i, relocations[i] };
    qsort(ranked, count, sizeof *ranked, compare_pairs);
    for (u32 i = 0; i < count; i++)
        relocations[i] = ranked[i].rela;
    free(ranked);
}

struct section *section_at(const struct elf_file *elf, u64 address)
{
    struct section *section = section_before(elf, address);
    return section && address < input_end(section) ? section : nullptr;
}

const char *symbol_name(const struct symbol_table *table, const Elf64_Sym *symbol)
{
    return (const char *)table->strings->bytes + symbol->st_name;
}

struct reader gnu_note(const struct elf_file *elf, u32 type)
{
    for_each(section, &elf->sections) {
        Elf_Data *data =
            section->in.sh_type == SHT_NOTE ? elf_getdata(elf_getscn(elf->handle, section->index), nullptr) : nullptr;
        GElf_Nhdr note;
        size_t next = 0, name, body;
        while (data && (next = gelf_getnote(data, next, &note, &name, &body)))
            if (note.n_type == type && note.n_namesz == 4 && memcmp(section->bytes + name, "GNU", 4) == 0)
                return (struct reader){ section->bytes + body, section->bytes + body + note.n_descsz, elf->big_endian,
                                        false };
    }
    return (struct reader){};
}

u32 gnu_property(const struct elf_file *elf, u32 type)
{
    struct reader in = gnu_note(elf, NT_GNU_PROPERTY_TYPE_0);
    while (in.at != in.end) {
        u64 found = read_uint(&in, 4), size = read_uint(&in, 4);
        if (found == type)
            return read_uint(&in, 4);
        skip_bytes(&in, align_up(size, 8));
    }
    return 0;
}

/* Nothing that is loaded moves or goes. An object keeps the symbols that linking needs, even under --strip-all. */
#include "elf/archive.h"
#include "strip/stripper.h"

#include <fnmatch.h>

bool is_listed(const string_vec *list, const char *name, bool are_patterns)
{
    bool is_found = false;
    for_each(entry, list) {
        bool is_exception = are_patterns && **entry == '!';
        if (are_patterns ? fnmatch(*entry + is_exception, name, 0) != 0 : strcmp(*entry, name) != 0)
            continue;
        if (is_exception)
            return false;
        is_found = true;
    }
    return is_found;
}

bool is_named_for_removal(const struct stripping *wanted, const char *section)
{
    return is_listed(&wanted->removed_sections, section, true) && !is_listed(&wanted->kept_sections, section, true);
}

static void read_parts(struct stripper *s)
{
    extend(&s->parts, s->header.e_shnum);
    for (u32 i = 1; i < s->parts.count; i++) {
        struct part *part = &s->parts.at[i];
        part->handle = elf_getscn(s->in, i);
        part->index = i;
        require(gelf_getshdr(part->handle, &part->header));
        part->name = elf_strptr(s->in, s->header.e_shstrndx, part->header.sh_name);
        bool is_table = holds_symbols(part) || part->header.sh_type == SHT_GROUP ||
                        (holds_relocations(part) && !is_loaded(s, part));
        const Elf_Data *data = is_table ? entries_of(part) : elf_rawdata(part->handle, nullptr);
        require(part->name && data && !(is_table && (part->header.sh_flags & SHF_COMPRESSED)));
        part->data = *data;
        part->data.d_align = 1;
        if (!is_table)
            part->data.d_type = ELF_T_BYTE;
        if (part->header.sh_type == SHT_SYMTAB)
            s->symtab = part;
    }
    s->section_names = part_at(s, s->header.e_shstrndx);
}

static bool is_unwanted(const struct stripper *s, const struct part *part)
{
    static const char *const debug[] = { ".debug*", ".zdebug*", ".gnu.debuglto_*", ".gdb_index", ".stab*",
                                         ".line",   nullptr };
    const struct stripping *wanted = s->wanted;
    bool holds_names = part == s->section_names || (s->symtab && part->index == s->symtab->header.sh_link);
    if (part == s->symtab || holds_names || is_listed(&wanted->kept_sections, part->name, true))
        return false;
    if (is_named_for_removal(wanted, part->name)) {
        if (is_loaded(s, part))
            warn("%s stays, because it is loaded; leave it out when you link", part->name);
        return !is_loaded(s, part);
    }
    if (part->header.sh_flags & SHF_ALLOC)
        return false;
    if (holds_relocations(part))
        return s->is_linked && wanted->level == STRIP_UNNEEDED;
    return wanted->level && matches_any(part->name, debug);
}

/* A group is a word of flags, then section indices. */
static u32 *group_end(const struct part *group)
{
    require(group->data.d_size >= sizeof(u32));
    return (u32 *)group->data.d_buf + group->data.d_size / sizeof(u32);
}

static bool is_orphan(const struct stripper *s, const struct part *part)
{
    if (is_loaded(s, part))
        return false;
    if (part->header.sh_type == SHT_GROUP) {
        for (const u32 *member = group_end(part); --member != part->data.d_buf;)
            if (part_at(s, *member)->index)
                return false;
        return true;
    }
    u32 owner = holds_relocations(part) ? part->header.sh_info : 0;
    return owner && !part_at(s, owner)->index;
}

static void choose_sections(struct stripper *s)
{
    for_each(part, &s->parts)
        if (part->index && is_unwanted(s, part))
            remove_part(s, part);
    /* A group comes before its members, and the relocations among them must be settled first. */
    for (u32 i = s->parts.count; --i;)
        if (is_orphan(s, &s->parts.at[i]))
            remove_part(s, &s->parts.at[i]);
}

static void renumber_contents(const struct stripper *s, struct part *part)
{
    if (part->header.sh_type == SHT_GROUP) {
        u32 *first = part->data.d_buf, *kept = first + 1;
        for (const u32 *member = kept, *end = group_end(part); member < end; member++)
            if (part_at(s, *member)->index)
                *kept++ = part_at(s, *member)->index;
        part->data.d_size = (kept - first) * sizeof *first;
    }
    for (int i = 0, count = holds_symbols(part) ? entry_count(s, part) : 0; i < count; i++) {
        GElf_Sym symbol;
        require(gelf_getsym(entries_of(part), i, &symbol));
        /* An earlier tool may have left a dynamic symbol's index stale, which loaders do not mind. */
        if (is_in_section(&symbol) && symbol.st_shndx < s->parts.count && s->parts.at[symbol.st_shndx].index)
            symbol.st_shndx = s->parts.at[symbol.st_shndx].index;
        gelf_update_sym(entries_of(part), i, &symbol);
    }
}

static void renumber_sections(struct stripper *s)
{
    u32 count = 1;
    for_each(part, &s->parts)
        if (part->index)
            part->index = count++;
    for_each(part, &s->parts) {
        if (!part->index)
            continue;
        GElf_Shdr *header = &part->header;
        header->sh_name = add_name(s->section_names, part->name);
        header->sh_link = part_at(s, header->sh_link)->index;
        if (holds_relocations(part) || (header->sh_flags & SHF_INFO_LINK))
            header->sh_info = part_at(s, header->sh_info)->index;
        renumber_contents(s, part);
    }
    s->header.e_shstrndx = s->section_names->index;
}

/* Bytes that no section holds, such as a signature or a payload at the end, would be lost. */
static bool has_stray_bytes(const struct stripper *s, const u8 *image, size_t size)
{
    u64 end = s->header.e_shoff + (u64)s->header.e_shnum * s->header.e_shentsize;
    for_each(part, &s->parts)
        if (part->header.sh_type != SHT_NOBITS)
            end = MAX(end, part->header.sh_offset + part->header.sh_size);
    while (end < size && !image[end])
        end++;
    return end < size;
}

static int strip_elf(Elf *in, const char *name, const void *wanted)
{
    struct stripper s = { .wanted = wanted, .in = in };
    size_t size;
    const u8 *image = (const u8 *)elf_rawfile(in, &size);
    require(image && gelf_getehdr(in, &s.header));
    s.is_linked = s.header.e_type != ET_REL;
    if (!s.header.e_shoff)
        return -1;
    if (!s.header.e_shnum || s.header.e_shstrndx == SHN_XINDEX) {
        warn("%s is not stripped, because it has more than 65,000 sections; use its toolchain's strip", name);
        return -1;
    }

    read_parts(&s);
    choose_sections(&s);
    if (s.symtab)
        choose_symbols(&s);
    int output = -1;
    if (s.has_changed && has_stray_bytes(&s, image, size)) {
        warn("%s is not stripped, because data is appended to it; strip it before signing or packing", name);
    } else if (s.has_changed) {
        renumber_sections(&s);
        output = write_parts(&s, size);
    }
    for_each(part, &s.parts)
        free(part->strings.at);
    free(s.parts.at);
    free(s.symbols.at);
    return output;
}

int strip_file(int descriptor, const struct stripping *wanted)
{
    if (!wanted->level && !wanted->discards_locals && !wanted->discards_labels && !wanted->removed_sections.count &&
        !wanted->removed_symbols.count)
        return descriptor;
    elf_version(EV_CURRENT);
    Elf *in = elf_begin(descriptor, ELF_C_READ_MMAP_PRIVATE, nullptr);
    int output = -1;
    if (elf_kind(in) == ELF_K_AR)
        output = rewrite_archive(descriptor, strip_elf, wanted);
    else if (elf_kind(in) == ELF_K_ELF)
        output = strip_elf(in, "the file", wanted);
    elf_end(in);
    return output < 0 ? descriptor : output;
}

/* Nothing that is loaded moves or goes. An object keeps the symbols that linking needs, even under --strip-all. */
#include "elf/strip.h"

#include "elf/archive.h"
#include "elf/file.h"
#include "support/diag.h"
#include "support/file.h"

#include <fnmatch.h>

enum { SHT_LLVM_ADDRESS_SIGNIFICANCE = 0x6fff4c03 };

struct part {
    GElf_Shdr header;
    const char *name;
    Elf_Scn *handle;
    Elf_Data data;
    struct buffer strings; /* The new contents of a string table that is made again. */
    u32 index;             /* In the output; 0 if it is removed. */
};

struct stripper {
    const struct stripping *wanted;
    Elf *in;
    GElf_Ehdr header;
    vec(struct part) parts;
    struct part *symtab, *section_names;
    u32_vec symbols; /* First whether something refers to each, then its index in the output. */
    bool is_linked, has_changed;
};

static void require(bool condition)
{
    if (!condition)
        give_up("cannot be stripped: it is damaged, or has a table of an unknown kind; use its toolchain's strip");
}

static bool is_listed(const string_vec *list, const char *name, bool are_patterns)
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

static struct part *part_at(const struct stripper *s, u64 index)
{
    require(index < s->parts.count);
    return &s->parts.at[index];
}

static bool is_loaded(const struct stripper *s, const struct part *part)
{
    return s->is_linked && (part->header.sh_flags & SHF_ALLOC);
}

static bool holds_relocations(const struct part *part)
{
    return part->header.sh_type == SHT_RELA || part->header.sh_type == SHT_REL;
}

static bool holds_symbols(const struct part *part)
{
    return part->header.sh_type == SHT_SYMTAB || part->header.sh_type == SHT_DYNSYM;
}

static size_t entry_count(const struct stripper *s, const struct part *part)
{
    return part->data.d_size / gelf_fsize(s->in, part->data.d_type, 1, EV_CURRENT);
}

/* libelf's accessors want its own descriptor, whose buffer `data` shares. */
static Elf_Data *entries_of(const struct part *part)
{
    return elf_getdata(part->handle, nullptr);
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
    if (is_listed(&wanted->removed_sections, part->name, true)) {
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

static void remove_part(struct stripper *s, struct part *part)
{
    s->has_changed |= part->index != 0;
    part->index = 0;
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

static bool is_in_section(const GElf_Sym *symbol)
{
    return symbol->st_shndx != SHN_UNDEF && symbol->st_shndx < SHN_LORESERVE;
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

static u32 add_name(struct part *table, const char *name)
{
    if (!table->strings.count)
        write_string(&table->strings, "");
    return *name ? write_string(&table->strings, name) : 0;
}

static void choose_symbols(struct stripper *s)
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

/* Returns where the part of the file that stays in place ends. */
static u64 copy_segments(const struct stripper *s, Elf *out)
{
    u64 end = MAX(s->header.e_ehsize, s->header.e_phoff + (u64)s->header.e_phnum * s->header.e_phentsize);
    require(!s->header.e_phnum || gelf_newphdr(out, s->header.e_phnum));
    for (int i = 0; i < s->header.e_phnum; i++) {
        GElf_Phdr segment;
        require(gelf_getphdr(s->in, i, &segment) && gelf_update_phdr(out, i, &segment));
        if (segment.p_filesz && segment.p_type == PT_LOAD)
            end = MAX(end, segment.p_offset + segment.p_filesz);
    }
    for_each(part, &s->parts)
        if (is_loaded(s, part) && part->header.sh_type != SHT_NOBITS)
            end = MAX(end, part->header.sh_offset + part->header.sh_size);
    return end;
}

/* A segment that is not loaded may still describe a section, and then follows it. */
static void move_part(const struct stripper *s, Elf *out, struct part *part, u64 offset)
{
    for (int i = 0; i < s->header.e_phnum; i++) {
        GElf_Phdr segment;
        gelf_getphdr(s->in, i, &segment);
        if (segment.p_type != PT_LOAD && segment.p_filesz && segment.p_offset == part->header.sh_offset) {
            segment.p_offset = offset;
            gelf_update_phdr(out, i, &segment);
        }
    }
    part->header.sh_offset = offset;
}

static int write_parts(struct stripper *s, size_t input_size)
{
    int descriptor = new_memory_file();
    Elf *out = elf_begin(descriptor, ELF_C_WRITE, nullptr);
    require(gelf_newehdr(out, gelf_getclass(s->in)));
    u64 end = copy_segments(s, out);
    require(end <= input_size);
    for_each(part, &s->parts) {
        if (!part->index)
            continue;
        if (part->strings.count) {
            part->data.d_buf = part->strings.at;
            part->data.d_size = part->strings.count;
        }
        if (!is_loaded(s, part) && part->header.sh_type != SHT_NOBITS) {
            move_part(s, out, part, align_up(end, MIN(MAX(part->header.sh_addralign, 1), 64)));
            part->header.sh_size = part->data.d_size;
            end = part->header.sh_offset + part->header.sh_size;
        } else if (!s->is_linked) {
            part->header.sh_offset = end;
        }
        Elf_Scn *section = elf_newscn(out);
        Elf_Data *data = elf_newdata(section);
        require(data && gelf_update_shdr(section, &part->header));
        *data = part->data;
    }
    s->header.e_shoff = align_up(end, 8);
    require(gelf_update_ehdr(out, &s->header));
    elf_flagelf(out, ELF_C_SET, ELF_F_LAYOUT | ELF_F_PERMISSIVE);
    if (elf_update(out, ELF_C_WRITE) < 0)
        give_up("cannot be stripped: %s; use its toolchain's strip", elf_errmsg(-1));
    elf_end(out);
    return descriptor;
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

/* What the files of this folder share. They read and write with libelf alone, so that they serve any CPU. */
#pragma once

#include "elf/file.h"
#include "strip/strip.h"
#include "support/diag.h"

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

static inline void require(bool condition)
{
    if (!condition)
        give_up("cannot be stripped: it is damaged, or has a table of an unknown kind; use its toolchain's strip");
}

static inline struct part *part_at(const struct stripper *s, u64 index)
{
    require(index < s->parts.count);
    return &s->parts.at[index];
}

static inline bool is_loaded(const struct stripper *s, const struct part *part)
{
    return s->is_linked && (part->header.sh_flags & SHF_ALLOC);
}

static inline bool holds_relocations(const struct part *part)
{
    return part->header.sh_type == SHT_RELA || part->header.sh_type == SHT_REL;
}

static inline bool holds_symbols(const struct part *part)
{
    return part->header.sh_type == SHT_SYMTAB || part->header.sh_type == SHT_DYNSYM;
}

static inline size_t entry_count(const struct stripper *s, const struct part *part)
{
    return part->data.d_size / gelf_fsize(s->in, part->data.d_type, 1, EV_CURRENT);
}

/* libelf's accessors want its own descriptor, whose buffer `data` shares. */
static inline Elf_Data *entries_of(const struct part *part)
{
    return elf_getdata(part->handle, nullptr);
}

static inline bool is_in_section(const GElf_Sym *symbol)
{
    return symbol->st_shndx != SHN_UNDEF && symbol->st_shndx < SHN_LORESERVE;
}

static inline void remove_part(struct stripper *s, struct part *part)
{
    s->has_changed |= part->index != 0;
    part->index = 0;
}

static inline u32 add_name(struct part *table, const char *name)
{
    if (!table->strings.count)
        write_string(&table->strings, "");
    return *name ? write_string(&table->strings, name) : 0;
}

/* strip.c */

/* A pattern that starts with "!" makes an exception. */
bool is_listed(const string_vec *list, const char *name, bool are_patterns);

/* symbols.c */

void choose_symbols(struct stripper *s);

/* write.c */

/* Returns a memory file. */
int write_parts(struct stripper *s, size_t input_size);

#include "object/groups.h"

#include "elf/unlinked.h"
#include "support/diag.h"

enum { SHT_LLVM_SIGNIFICANT_SYMBOLS = 0x6fff4c03 };

[[noreturn]] static void damaged(const struct section *section)
{
    refuse("truncated or damaged: %s names what is not there; compile it again", section->name);
}

static const struct section *next_member(const struct elf_file *elf, const struct section *group, struct reader *in)
{
    u64 index = read_uint(in, 4);
    if (in->failed || index >= elf->header.e_shnum)
        damaged(group);
    return &elf->sections.at[index];
}

void drop_unused_sections(struct elf_file *elf)
{
    elf->externals->role = SECTION_REMOVED;
    for_each(group, &elf->sections) {
        if (group->in.sh_type != SHT_GROUP)
            continue;
        struct reader in = contents_of_section(elf, group);
        bool is_empty = true;
        for (skip_bytes(&in, 4); in.at < in.end;)
            is_empty &= is_dropped(next_member(elf, group, &in));
        if (is_empty)
            group->role = SECTION_REMOVED;
    }
}

/* A group is a word of flags and then its members. A symbol gives its name. */
static void renumber_group(const struct program *prog, struct section *group)
{
    const struct elf_file *elf = &prog->elf;
    struct reader in = contents_of_section(elf, group);
    write_uint(&group->output, 4, read_uint(&in, 4));
    while (in.at < in.end) {
        u32 member = next_member(elf, group, &in)->new_index;
        if (member)
            write_uint(&group->output, 4, member);
    }
    group->size = group->output.count;

    u32 name = group->in.sh_info;
    if (name >= elf->symtab.count)
        damaged(group);
    bool is_section = ELF64_ST_TYPE(elf->symtab.at[name].st_info) == STT_SECTION;
    group->in.sh_info = is_section ? symbol_section(elf, &elf->symtab.at[name])->symbol : prog->symtab[name].new_index;
    if (!group->in.sh_info)
        refuse("a group would lose its name; leave it as it is");
}

static void renumber_significant_symbols(const struct program *prog, struct section *list)
{
    for (struct reader in = contents_of_section(&prog->elf, list); in.at < in.end;) {
        u64 index = read_uleb(&in);
        if (index >= prog->elf.symtab.count)
            damaged(list);
        u32 own = prog->symtab[index].new_index;
        write_uleb(&list->output, own ? own : symbol_section(&prog->elf, &prog->elf.symtab.at[index])->symbol);
    }
    list->size = list->output.count;
}

void renumber_groups(struct program *prog)
{
    for_each(section, &prog->elf.sections) {
        if (section->in.sh_type == SHT_GROUP && !is_dropped(section))
            renumber_group(prog, section);

        /* Without its link, the list is known to be stale already. */
        if (section->in.sh_type == SHT_LLVM_SIGNIFICANT_SYMBOLS && section->in.sh_link)
            renumber_significant_symbols(prog, section);
    }
}

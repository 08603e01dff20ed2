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

/* For a hint to the linker. A symbol that is gone leaves its section's in its place. */
static u32 new_symbol(const struct program *prog, const struct section *list, u64 index)
{
    if (index >= prog->elf.symtab.count)
        damaged(list);
    u32 own = prog->symtab[index].new_index;
    return own ? own : symbol_section(&prog->elf, &prog->elf.symtab.at[index])->symbol;
}

static void renumber_significant_symbols(const struct program *prog, struct section *list)
{
    for (struct reader in = contents_of_section(&prog->elf, list); in.at < in.end;)
        write_uleb(&list->output, new_symbol(prog, list, read_uleb(&in)));
    list->size = list->output.count;
}

/* Relocations without addends name the callers and the callees. */
static void renumber_call_counts(const struct program *prog, struct section *table)
{
    for (struct reader in = contents_of_section(&prog->elf, table); in.at < in.end;) {
        write_uint(&table->output, 8, read_uint(&in, 8));
        u64 info = read_uint(&in, 8);
        write_uint(&table->output, 8, ELF64_R_INFO(new_symbol(prog, table, ELF64_R_SYM(info)), ELF64_R_TYPE(info)));
    }
    table->size = table->output.count;
}

void renumber_groups(struct program *prog)
{
    for_each(section, &prog->elf.sections) {
        if (section->in.sh_type == SHT_GROUP && !is_dropped(section))
            renumber_group(prog, section);

        /* Without its link, the list is known to be stale already. */
        if (section->in.sh_type == SHT_LLVM_SIGNIFICANT_SYMBOLS && section->in.sh_link)
            renumber_significant_symbols(prog, section);
        if (section->in.sh_type == SHT_REL)
            renumber_call_counts(prog, section);
    }
}

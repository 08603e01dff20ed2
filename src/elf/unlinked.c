#include "elf/unlinked.h"

#include "support/diag.h"

/* No short jump crosses it, and the end of one section is never the start of another. */
enum { GAP = 256, FIRST_ADDRESS = 4096 };

u64 address_apart(const struct section *section, u64 end)
{
    return align_up(MAX(end + GAP, FIRST_ADDRESS), MAX(section->in.sh_addralign, GAP));
}

static int compare_offsets(const void *a, const void *b)
{
    const struct section *x = *(struct section *const *)a, *y = *(struct section *const *)b;
    return x->in.sh_offset != y->in.sh_offset ? COMPARE(x->in.sh_offset, y->in.sh_offset) : COMPARE(x->index, y->index);
}

static void add_externals(struct elf_file *elf)
{
    u64 size = (elf->symtab.count + (u64)elf->sections.count + 1) * SLOT_SIZE;
    for_each(table, &elf->sections)
        if (table->role == SECTION_EVIDENCE)
            size += table->in.sh_size / sizeof(Elf64_Rela) * SLOT_SIZE;
    Elf64_Shdr header = {
        .sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC | SHF_WRITE, .sh_offset = elf->status.st_size, .sh_size = size
    };
    elf->externals = add_section(elf, ".external", header, SECTION_COPIED);
    elf->externals->bytes = allocate(size, 1);
}

/* We can rebuild one table of exceptions. A function with a table of its own keeps it, and its shape. */
static void choose_exception_table(struct elf_file *elf)
{
    bool has_one = false;
    for_each(section, &elf->sections)
        if (section->role == SECTION_EXCEPTIONS) {
            if (has_one || (section->in.sh_flags & SHF_GROUP))
                section->role = SECTION_COPIED;
            has_one |= section->role == SECTION_EXCEPTIONS;
        }
}

static void place_sections_apart(struct elf_file *elf)
{
    vec(struct section *) loaded = {};
    for_each(section, &elf->sections)
        if (is_allocated(section))
            push(&loaded, section);
        else
            section->address = section->in.sh_addr = 0;
    sort(&loaded, compare_offsets);
    u64 end = 0;
    for_each(entry, &loaded) {
        struct section *section = *entry;
        section->address = section->in.sh_addr = address_apart(section, end);
        end = input_end(section);
        if (section->in.sh_size > UINT32_MAX || end > UINT32_MAX)
            refuse("its sections take more than 4 GiB; link it, and name the result");
    }
    push(&elf->segments,
         (Elf64_Phdr){ .p_type = PT_LOAD, .p_flags = PF_R | PF_W | PF_X, .p_memsz = end, .p_align = 1 });
    free(loaded.at);
}

const struct section *symbol_section(const struct elf_file *elf, const Elf64_Sym *symbol)
{
    return &elf->sections.at[symbol->st_shndx < SHN_LORESERVE ? symbol->st_shndx : 0];
}

void make_up_addresses(struct elf_file *elf)
{
    choose_exception_table(elf);
    add_externals(elf);
    place_sections_apart(elf);
    for_each(symbol, &elf->symtab)
        if (ELF64_ST_TYPE(symbol->st_info) != STT_TLS)
            ((Elf64_Sym *)symbol)->st_value += symbol_section(elf, symbol)->in.sh_addr;
    for_each(table, &elf->sections) {
        struct relocations relocations =
            table->role == SECTION_EVIDENCE ? relocations_in(elf, table) : (struct relocations){};
        for_each(rela, &relocations) {
            if (ELF64_R_SYM(rela->r_info) >= elf->symtab.count)
                refuse("truncated or damaged: a relocation has no symbol; compile it again");
            ((Elf64_Rela *)rela)->r_offset += elf->sections.at[table->in.sh_info].in.sh_addr;
        }
    }
}

const char *why_object_stays(const struct elf_file *elf)
{
    if (!elf->symtab.section || !section_with_role(elf, SECTION_CODE))
        return "it holds no code, or no symbols";
    for_each(section, &elf->sections) {
        if (has_prefix(section->name, ".gnu.lto_") || strcmp(section->name, ".llvm.lto") == 0)
            return "the linker will compile it again";
        if (matches_any(section->name, (const char *[]){ ".init", ".fini", nullptr }))
            return "the linker joins its code to that of other files";
        if (strcmp(section->name, ".note.GNU-split-stack") == 0)
            return "the linker rewrites its prologues";
        if (section->role == SECTION_SIMPLE_FRAMES)
            return "the linker needs its .sframe section";
        if (section->role == SECTION_DEBUG && (section->in.sh_flags & SHF_GROUP) &&
            !matches_any(section->name, (const char *[]){ ".*debug_macro", nullptr }))
            return "its types are described in sections of their own";
    }
    return nullptr;
}

struct place_of_slot external_slot(struct elf_file *elf, struct external external)
{
    u32 known = elf->external_ids.entries.count, id = intern(&elf->external_ids, &external, sizeof external);
    return (struct place_of_slot){ (u64)(id - 1) * SLOT_SIZE, id > known };
}

const struct external *external_at(const struct elf_file *elf, u64 offset)
{
    if (offset / SLOT_SIZE >= elf->external_ids.entries.count)
        refuse("it refers to an address past all its sections; link it with -Wl,--emit-relocs, and name the result");
    return interned(&elf->external_ids, offset / SLOT_SIZE + 1)->key;
}

bool is_settled(const struct elf_file *elf, const Elf64_Sym *symbol)
{
    const struct section *section = symbol_section(elf, symbol);
    return ELF64_ST_BIND(symbol->st_info) == STB_LOCAL && ELF64_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC &&
           is_allocated(section) && !(section->in.sh_flags & (SHF_MERGE | SHF_TLS));
}

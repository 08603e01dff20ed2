/* The addresses that the linker wrote for the loader, which no emitted relocation describes. */
#include "lift/lifter.h"
#include "support/diag.h"

static u64 load_word(const struct lifter *l, const struct section *section, u64 offset)
{
    return load_uint(section->bytes + offset, WORD, l->prog->elf.big_endian);
}

static struct place place_in(const struct section *section, u64 offset)
{
    return (struct place){ .section = section->index, .offset = (i64)offset };
}

static const struct section *relocated_section(const struct lifter *l, u64 address)
{
    const struct section *section = section_at(&l->prog->elf, address);
    if (!section || (section->role != SECTION_COPIED && section->role != SECTION_CODE))
        refuse("the loader relocates address %#llx, which is in %s; compile with -fPIC", (unsigned long long)address,
               section ? section->name : "no section");
    return section;
}

/* What the file holds at an address that the loader will overwrite. */
static u64 initial_value(const struct lifter *l, const struct section *section, u64 address)
{
    bool is_stored = section->bytes && address + WORD <= input_end(section);
    return is_stored ? load_word(l, section, address - section->in.sh_addr) : 0;
}

/* An even entry is an address. An odd one is a bitmap of the 63 words that come next. */
static void unpack_relr(struct lifter *l, const struct section *table)
{
    u64 next = 0;
    for (u64 offset = 0; offset + WORD <= table->in.sh_size; offset += WORD) {
        u64 entry = load_word(l, table, offset), first = entry & 1 ? next : entry;
        for (u64 map = entry & 1 ? entry >> 1 : 1; map; map &= map - 1) {
            u64 address = first + (u64)WORD * __builtin_ctzll(map);
            const struct section *section = relocated_section(l, address);
            word_at(l, address)->is_dynamic = true;
            push(&l->prog->packed_relocs, place_in(section, address - section->in.sh_addr));
        }
        next = first + (entry & 1 ? 63 * WORD : WORD);
    }
}

void find_dynamic_words(struct lifter *l)
{
    const struct elf_file *elf = &l->prog->elf;
    for_each(table, &elf->sections) {
        if (table->role == SECTION_RELR)
            unpack_relr(l, table);
        if (!holds_dynamic_relocations(table))
            continue;
        struct relocations relocations = relocations_in(elf, table);
        for_each(rela, &relocations) {
            u32 symbol = ELF64_R_SYM(rela->r_info);
            if (!ELF64_R_TYPE(rela->r_info))
                continue;
            struct word *word = word_at(l, rela->r_offset);
            word->is_dynamic = true;
            word->addend = ELF64_R_TYPE(rela->r_info) == l->prog->arch->relative_reloc ? rela->r_addend : 0;
            if (symbol && symbol < elf->dynsym.count)
                word->import = symbol_name(&elf->dynsym, &elf->dynsym.at[symbol]);
        }
    }
}

static target stored_target(struct lifter *l, u64 at, u64 value)
{
    if (word_at(l, at)->is_retired)
        return address_target(l, at);
    target named = word_at(l, at)->named;
    return named && input_address(l, named) == value ? named : address_target(l, value);
}

static void patch_word(struct lifter *l, const struct section *section, u64 address, target to)
{
    struct word *word = word_at(l, address);
    if (!word->is_patched)
        add_data_ref(l, place_in(section, address - section->in.sh_addr), FIELD_ABS64, to);
    word->is_patched = true;
}

static bool is_in_plt(struct lifter *l, u64 address)
{
    u32 insn = address ? target_insn(l, address_target(l, address)) : NO_INSN;
    return insn != NO_INSN && piece_of(l, insn)->is_plt;
}

/* GNU ld names a local address by one section's symbol, whichever section holds it, where no relative type will do.
 * Any other symbol may be replaced, so its addend stays. */
static void read_addend(struct lifter *l, struct place at, const Elf64_Rela *rela, const struct section *holder)
{
    struct program *prog = l->prog;
    u32 index = ELF64_R_SYM(rela->r_info);
    if (index >= prog->elf.dynsym.count)
        refuse("truncated or damaged: a relocation has no symbol; link it again");

    const Elf64_Sym *symbol = &prog->elf.dynsym.at[index];
    if (ELF64_ST_TYPE(symbol->st_info) != STT_SECTION) {
        if (!prog->dynsym[index].descriptor)
            keep_offset(l, prog->dynsym[index].at, rela->r_addend);
    } else if (!(prog->elf.sections.at[prog->dynsym[index].at.section].in.sh_flags & SHF_TLS)) {
        target to = stored_target(l, rela->r_offset, symbol->st_value + rela->r_addend);
        push(&prog->data_refs, (struct data_ref){ at, to, holder->index, FIELD_ABS64, .is_addend = true });
    }
}

static void read_dynamic_reloc(struct lifter *l, const struct section *table, u64 offset, const Elf64_Rela *rela)
{
    const struct arch *arch = l->prog->arch;
    const struct section *section = relocated_section(l, rela->r_offset);
    target word = address_target(l, rela->r_offset);
    add_data_ref(l, place_in(table, offset + offsetof(Elf64_Rela, r_offset)), FIELD_ABS64, word);

    struct place addend = place_in(table, offset + offsetof(Elf64_Rela, r_addend));
    u32 type = ELF64_R_TYPE(rela->r_info);
    u64 initial = initial_value(l, section, rela->r_offset);
    if (type == arch->relative_reloc || type == arch->irelative_reloc || type == arch->irelative_call_reloc) {
        target to = stored_target(l, rela->r_offset, rela->r_addend);
        add_data_ref(l, addend, FIELD_ABS64, to);
        last_of(&l->prog->data_refs).holder = section->index;
        word_at(l, rela->r_offset)->holds = type == arch->relative_reloc ? to : 0;
        if (initial && initial == (u64)rela->r_addend)
            patch_word(l, section, rela->r_offset, to);
    }
    if (ELF64_R_SYM(rela->r_info) && type != arch->import_reloc)
        read_addend(l, addend, rela, section);

    /* With -z mark-plt, the addend shows the loader which entry it may rewrite. */
    if (type == arch->import_reloc && is_in_plt(l, rela->r_addend))
        add_data_ref(l, addend, FIELD_ABS64, address_target(l, rela->r_addend));

    /* Until it is bound, a lazy slot leads back into the PLT. */
    if (is_in_plt(l, initial) && has_prefix(section->name, ".got"))
        patch_word(l, section, rela->r_offset, address_target(l, initial));
}

static bool is_address_tag(const struct arch *arch, i64 tag)
{
    static const i64 tags[] = { DT_PLTGOT,     DT_HASH,    DT_STRTAB,        DT_SYMTAB,      DT_RELA,   DT_INIT,
                                DT_FINI,       DT_JMPREL,  DT_INIT_ARRAY,    DT_RELR,        DT_VERSYM, DT_VERDEF,
                                DT_FINI_ARRAY, DT_VERNEED, DT_PREINIT_ARRAY, DT_SYMTAB_SHNDX };
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        if (tags[i] == tag)
            return true;
    for (const i64 *own = arch->address_tags; *own != DT_NULL; own++)
        if (*own == tag)
            return true;

    /* The audit and configuration tags are in this range too, and hold offsets of strings. */
    return tag >= DT_ADDRRNGLO && tag <= DT_ADDRRNGHI && tag != DT_CONFIG && tag != DT_DEPAUDIT && tag != DT_AUDIT;
}

static void read_dynamic_section(struct lifter *l, const struct section *section)
{
    for (u64 offset = 0; offset + sizeof(Elf64_Dyn) <= section->in.sh_size; offset += sizeof(Elf64_Dyn))
        if (is_address_tag(l->prog->arch, (i64)load_word(l, section, offset)))
            add_data_ref(l, place_in(section, offset + WORD), FIELD_ABS64,
                         address_target(l, load_word(l, section, offset + WORD)));

    /* Some linkers begin the GOT with the address of this section. */
    for_each(got, &l->prog->elf.sections)
        if (has_prefix(got->name, ".got") && is_allocated(got) &&
            initial_value(l, got, got->in.sh_addr) == section->in.sh_addr)
            patch_word(l, got, got->in.sh_addr, address_target(l, section->in.sh_addr));
}

void read_dynamic_references(struct lifter *l)
{
    struct program *prog = l->prog;
    for_each(table, &prog->elf.sections) {
        if (table->in.sh_type == SHT_DYNAMIC)
            read_dynamic_section(l, table);
        if (!holds_dynamic_relocations(table))
            continue;
        struct relocations relocations = relocations_in(&prog->elf, table);
        for_each(rela, &relocations)
            if (ELF64_R_TYPE(rela->r_info))
                read_dynamic_reloc(l, table, (rela - relocations.at) * sizeof *rela, rela);
    }
    for_each(place, &prog->packed_relocs) {
        const struct section *section = &prog->elf.sections.at[place->section];
        u64 address = section->in.sh_addr + place->offset;
        if (!section->bytes || address + WORD > input_end(section))
            refuse("a packed relocation at %#llx has no word to relocate; link it again", (unsigned long long)address);
        target to = stored_target(l, address, initial_value(l, section, address));
        word_at(l, address)->holds = to;
        patch_word(l, section, address, to);
    }
    if (prog->elf.header.e_entry)
        prog->entry = address_target(l, prog->elf.header.e_entry);
}

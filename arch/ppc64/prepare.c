/* Finds the TOC pointer, and the code that each of ELFv1's function symbols describes. */
#include "lift/lifter.h"
#include "ppc64/words.h"
#include "support/diag.h"

static u64 word_at_place(const struct program *prog, struct place place)
{
    const struct section *section = &prog->elf.sections.at[place.section];
    bool is_stored = section->bytes && place.offset >= 0 && (u64)place.offset + 8 <= section->in.sh_size;
    return is_stored ? load_uint(section->bytes + place.offset, 8, ppc64_abi.big_endian) : 0;
}

/* It may lie past the end of .got, and still moves with it. */
static void find_toc(struct program *prog)
{
    const struct elf_file *elf = &prog->elf;
    const struct section *got = section_named(elf, ".got");
    struct place toc = { .section = got ? got->index : 0, .offset = TOC_BIAS };
    for (u32 i = 1; i < elf->symtab.count; i++) {
        const Elf64_Sym *symbol = &elf->symtab.at[i];
        if (!symbol->st_value || strcmp(symbol_name(&elf->symtab, symbol), ".TOC.") != 0)
            continue;
        if (!got)
            toc.section = input_place(prog, symbol->st_value - TOC_BIAS).section;
        toc.offset = (i64)(symbol->st_value - elf->sections.at[toc.section].in.sh_addr);
        prog->symtab[i].at = toc;
    }
    prog->anchor = place_target(prog, toc);
}

/* Only GNU ld fills in a descriptor that the loader will relocate. */
static void fill_descriptors(const struct program *prog, const struct section *descriptors)
{
    for_each(table, &prog->elf.sections) {
        if (!is_allocated(table) || table->in.sh_type != SHT_RELA)
            continue;
        struct relocations relocations = relocations_in(&prog->elf, table);
        for_each(rela, &relocations) {
            u64 offset = rela->r_offset - descriptors->in.sh_addr;
            if (ELF64_R_TYPE(rela->r_info) == R_PPC64_RELATIVE && offset < descriptors->in.sh_size / 8 * 8 &&
                offset % 8 == 0)
                store_uint(descriptors->bytes + offset, 8, ppc64_abi.big_endian, rela->r_addend);
        }
    }
}

static void follow_descriptors(struct program *prog, const struct symbol_table *table, struct symbol_place *places)
{
    for (u32 i = 1; i < table->count; i++) {
        int type = ELF64_ST_TYPE(table->at[i].st_info);
        if (places[i].at.section != prog->descriptors->index || (type != STT_FUNC && type != STT_GNU_IFUNC))
            continue;
        struct place code = input_place(prog, word_at_place(prog, places[i].at));
        if (prog->elf.sections.at[code.section].role == SECTION_CODE) {
            places[i].descriptor = place_target(prog, places[i].at);
            places[i].at = code;
        }
    }
}

/* What a function sets r2 to, or 0. */
static u64 toc_of(const struct program *prog, const struct symbol_place *symbol)
{
    if (symbol->descriptor) {
        struct place second = *target_place(prog, symbol->descriptor);
        second.offset += 8;
        return word_at_place(prog, second);
    }
    const struct section *section = &prog->elf.sections.at[symbol->at.section];
    if (section->role != SECTION_CODE || symbol->at.offset < 0 || (u64)symbol->at.offset + 8 > section->in.sh_size)
        return 0;
    u8 field = FIELD_NONE;
    struct spot spot = { section->bytes + symbol->at.offset, 8, .address = section->in.sh_addr + symbol->at.offset };
    ppc64_measure(spot.bytes, spot.size, &field);
    return field == FIELD_ENTRY || field == FIELD_FIXED_ENTRY ? read_address(prog->arch, field, &spot) : 0;
}

static void require_one_toc(const struct program *prog)
{
    for (u32 i = 1; i < prog->elf.symtab.count; i++) {
        u64 toc = ELF64_ST_TYPE(prog->elf.symtab.at[i].st_info) == STT_FUNC ? toc_of(prog, &prog->symtab[i]) : 0;
        if (toc && toc != address_of(prog, prog->anchor))
            refuse("has several TOCs; compile with -mcmodel=medium, or link with -Wl,--no-multi-toc");
    }
}

void ppc64_prepare(struct program *prog)
{
    find_toc(prog);
    const struct section *descriptors = section_named(&prog->elf, ".opd");
    if (ppc64_abi.has_descriptors && descriptors && descriptors->bytes) {
        prog->descriptors = descriptors;
        fill_descriptors(prog, descriptors);
        follow_descriptors(prog, &prog->elf.symtab, prog->symtab);
        follow_descriptors(prog, &prog->elf.dynsym, prog->dynsym);
    }
    if (is_unlinked(&prog->elf))
        return;
    require_one_toc(prog);
    ppc64_repair_relocs(prog);
}

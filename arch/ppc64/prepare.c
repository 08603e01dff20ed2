/* Finds the TOC pointer, of which there must be only one. */
#include "ppc64/lifting.h"
#include "support/diag.h"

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

/* What a function sets r2 to, or 0. */
static u64 toc_of(const struct program *prog, const struct symbol_place *symbol)
{
    if (symbol->descriptor)
        return toc_in_descriptor(prog, symbol->descriptor);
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
    if (ppc64_abi.has_descriptors)
        find_descriptors(prog);
    if (is_unlinked(&prog->elf))
        return;
    require_one_toc(prog);
    ppc64_repair_relocs(prog);
}

/* Makes our private copy of the emitted relocations tell the truth. */
#include "ppc64/words.h"

struct repair {
    struct program *prog;
    const struct section *toc;
    Elf64_Rela *contents; /* For each slot of .toc, the relocation that fills it. */
    bool *is_bypassed;
};

typedef void visitor(struct repair *repair, Elf64_Rela *rela, const u8 *insn);

static void visit_code_relocs(struct repair *repair, visitor *visit)
{
    const struct elf_file *elf = &repair->prog->elf;
    for_each(table, &elf->sections) {
        if (table->role != SECTION_EVIDENCE || elf->sections.at[table->in.sh_info].role != SECTION_CODE)
            continue;
        const struct section *code = &elf->sections.at[table->in.sh_info];
        struct relocations relocations = relocations_in(elf, table);
        for_each(rela, &relocations) {
            u64 offset = (rela->r_offset & ~(u64)3) - code->in.sh_addr;
            if (offset < code->in.sh_size && offset + 4 <= code->in.sh_size &&
                ELF64_R_SYM(rela->r_info) < elf->symtab.count)
                visit(repair, (Elf64_Rela *)rela, code->bytes + offset);
        }
    }
}

static void set_type(Elf64_Rela *rela, u32 type)
{
    rela->r_info = ELF64_R_INFO(ELF64_R_SYM(rela->r_info), type);
}

static void repair_type(struct repair *repair, Elf64_Rela *rela, const u8 *insn)
{
    const struct elf_file *elf = &repair->prog->elf;
    u32 type = ELF64_R_TYPE(rela->r_info);

    /* GNU ld describes its stubs by bare addresses. stubs.c reads them better. */
    if (!ELF64_R_SYM(rela->r_info) && (type == R_PPC64_REL64 || (type >= R_PPC64_REL16 && type <= R_PPC64_REL16_HA)))
        set_type(rela, R_PPC64_NONE);

    /* lld may have made this use the symbol in place of its slot. */
    if (type == GOT_PCREL34 && is_prefix(word_in(insn))) {
        const struct section *used =
            section_at(elf, rela->r_offset + long_displacement(word_in(insn), word_in(insn + 4)));
        if (!used || strcmp(used->name, ".got") != 0)
            set_type(rela, PCREL34);
    }
}

/* Returns the index of the slot of .toc that half of a pair names, or -1. */
static i64 named_slot(const struct repair *repair, const Elf64_Rela *rela)
{
    u32 type = ELF64_R_TYPE(rela->r_info);
    struct place symbol = repair->prog->symtab[ELF64_R_SYM(rela->r_info)].at;
    u64 offset = (u64)symbol.offset + rela->r_addend;
    bool is_half = type == R_PPC64_TOC16_HA || type == R_PPC64_TOC16_LO_DS;
    return is_half && symbol.section == repair->toc->index && offset < repair->toc->in.sh_size ? (i64)offset / 8 : -1;
}

static void note_bypass(struct repair *repair, Elf64_Rela *rela, const u8 *insn)
{
    i64 slot = named_slot(repair, rela);
    if (slot >= 0 && opcode_of(word_in(insn)) == OP_ADDI)
        repair->is_bypassed[slot] = true;
}

static void name_contents(struct repair *repair, Elf64_Rela *rela, const u8 *)
{
    i64 slot = named_slot(repair, rela);
    if (slot < 0 || !repair->is_bypassed[slot])
        return;
    rela->r_info = ELF64_R_INFO(ELF64_R_SYM(repair->contents[slot].r_info), ELF64_R_TYPE(rela->r_info));
    rela->r_addend = repair->contents[slot].r_addend;
}

/* lld and gold turn a load from .toc into the address that the slot holds, and still name the slot. */
static void repair_bypassed_slots(struct repair *repair)
{
    const struct elf_file *elf = &repair->prog->elf;
    const struct section *toc = repair->toc;
    repair->contents = allocate(toc->in.sh_size / 8 + 1, sizeof *repair->contents);
    repair->is_bypassed = allocate(toc->in.sh_size / 8 + 1, sizeof *repair->is_bypassed);
    for_each(table, &elf->sections) {
        if (table->role != SECTION_EVIDENCE || table->in.sh_info != toc->index)
            continue;
        struct relocations relocations = relocations_in(elf, table);
        for_each(rela, &relocations)
            if (rela->r_offset - toc->in.sh_addr < toc->in.sh_size)
                repair->contents[(rela->r_offset - toc->in.sh_addr) / 8] = *rela;
    }
    visit_code_relocs(repair, note_bypass);
    visit_code_relocs(repair, name_contents);
    free(repair->contents);
    free(repair->is_bypassed);
}

/* A descriptor's TOC pointer has a type of its own, and no symbol. */
static void name_toc_pointers(const struct program *prog)
{
    const struct elf_file *elf = &prog->elf;
    const struct place *toc = target_place(prog, prog->anchor);
    u32 symbol = 1;
    while (symbol < elf->symtab.count && prog->symtab[symbol].at.section != toc->section)
        symbol++;
    for_each(table, &elf->sections) {
        if (table->role != SECTION_EVIDENCE || symbol == elf->symtab.count)
            continue;
        struct relocations relocations = relocations_in(elf, table);
        for_each(rela, &relocations)
            if (ELF64_R_TYPE(rela->r_info) == R_PPC64_TOC)
                *(Elf64_Rela *)rela = (Elf64_Rela){ rela->r_offset, ELF64_R_INFO(symbol, R_PPC64_ADDR64),
                                                    toc->offset - prog->symtab[symbol].at.offset };
    }
}

void ppc64_repair_relocs(struct program *prog)
{
    name_toc_pointers(prog);
    struct repair repair = { prog, .toc = section_named(&prog->elf, ".toc") };
    visit_code_relocs(&repair, repair_type);
    if (!repair.toc)
        repair.toc = section_named(&prog->elf, ".got");
    if (repair.toc && repair.toc->bytes)
        repair_bypassed_slots(&repair);
}

/* What the relocations of an object file mean. Here the relocation is the truth, and the bytes are blank.
 *
 * An instruction's target is a place only if no linker can make it anything else, or put a stub on the way. Otherwise
 * it is a slot (see elf/unlinked.h), and if this file has what the slot leads to, unknown code can reach that. */
#include "lift/fill.h"
#include "lift/lifter.h"
#include "support/diag.h"

[[noreturn]] static void cannot_follow(const Elf64_Rela *rela, const struct section *section)
{
    refuse("cannot follow relocation type %u in %s; link it with -Wl,--emit-relocs, and name the result",
           (unsigned)ELF64_R_TYPE(rela->r_info), section->name);
}

static target named_by(struct lifter *l, u32 symbol, i64 addend)
{
    const struct elf_file *elf = &l->prog->elf;
    const struct section *section = symbol_section(elf, &elf->symtab.at[symbol]);
    u64 offset = elf->symtab.at[symbol].st_value - section->in.sh_addr + addend;
    return input_target(l->prog, (struct place){ .section = section->index, .offset = (i64)offset });
}

/* The slot of a local symbol holds the address, so that it follows the code. */
static target slot_for(struct lifter *l, const Elf64_Rela *rela, struct reloc_use use)
{
    struct elf_file *elf = &l->prog->elf;
    u32 symbol = ELF64_R_SYM(rela->r_info), type = ELF64_R_TYPE(rela->r_info);
    u32 way = use.role == RELOC_DIRECT ? WAY_DIRECT : use.role == RELOC_SLOT ? WAY_THROUGH_GOT : WAY_OF_TYPE + type;
    struct external external = { (i64)((u64)rela->r_addend + use.bias), symbol, way };
    struct place_of_slot slot = external_slot(elf, external);
    struct place at = { .section = elf->externals->index, .offset = (i64)slot.offset };
    if (slot.is_new && is_settled(elf, &elf->symtab.at[symbol])) {
        target to = named_by(l, symbol, external.addend);
        store_uint(elf->externals->bytes + slot.offset, SLOT_SIZE, elf->big_endian, input_address(l, to));
        add_data_ref(l, at, FIELD_ABS64, to);
    }
    return place_target(l->prog, at);
}

/* Why a function with this reference must stay as it is, or null. */
static const char *why_rigid(const struct lifter *l, const Elf64_Rela *rela, struct reloc_use use)
{
    const struct program *prog = l->prog;
    const Elf64_Sym *symbol = &prog->elf.symtab.at[ELF64_R_SYM(rela->r_info)];
    const struct field *field = field_of(prog->arch, use.field);
    if (use.rigid)
        return use.rigid;
    if (use.role != RELOC_DIRECT && use.role != RELOC_BRANCH && use.role != RELOC_SLOT)
        return "the linker may rewrite it";
    if ((field->origin == FROM_PC || field->origin == FROM_NEXT_PC) &&
        (field->part != PART_WHOLE || field->reach < prog->arch->branch_reach))
        return "counts on where the linker puts it";
    if (use.role == RELOC_BRANCH && symbol->st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) == STB_WEAK)
        return "the linker may rewrite it";
    return may_return_twice(symbol_name(&prog->elf.symtab, symbol)) ? "calls a function that returns twice" : nullptr;
}

static bool is_pinned(struct lifter *l, u32 insn)
{
    const struct scanned *scanned = &l->scanned.at[insn];
    u32 form = scanned->field ? intern_form(l->prog, bytes_at(l, insn), scanned->size, scanned->field) : 0;
    return (l->prog->forms.at[form].flags & (FORM_PINNED | FORM_UNKNOWN)) == FORM_PINNED;
}

static void read_in_instruction(struct lifter *l, u32 insn, const Elf64_Rela *rela, struct reloc_use use)
{
    const struct elf_file *elf = &l->prog->elf;
    const Elf64_Sym *symbol = &elf->symtab.at[ELF64_R_SYM(rela->r_info)];
    const struct section *named = symbol_section(elf, symbol);
    struct piece *piece = piece_of(l, insn);
    unsigned first_field = l->scanned.at[insn].field, field = use.field ? use.field : first_field;
    bool is_second = l->insns.at[insn].target || (first_field && field != first_field && use.may_be_second);
    const char *rigid = is_second ? "two relocations in one instruction" : why_rigid(l, rela, use);
    if (rigid && !(use.role == RELOC_IGNORED && is_pinned(l, insn)))
        make_rigid(piece, rigid);
    mark(l, insn, MARK_RELOCATED);
    if (is_second || !use.field) {
        /* A mark for the linker may name the function that its sequence calls, which a slot then keeps alive. */
        bool names_function = !is_second && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && !rela->r_addend;
        if (is_settled(elf, symbol) && named->role == SECTION_CODE) {
            if (!names_function)
                cannot_follow(rela, piece->section);
            slot_for(l, rela, use);
        }
        if (is_second || !field)
            return;
    }

    bool is_place = use.role == RELOC_DIRECT && is_settled(elf, symbol) && !rigid &&
                    (named->role != SECTION_CODE || named == piece->section);
    l->scanned.at[insn].field = field;
    l->insns.at[insn].target = is_place ? named_by(l, ELF64_R_SYM(rela->r_info), (i64)((u64)rela->r_addend + use.bias))
                                        : slot_for(l, rela, use);
}

bool read_unlinked_reloc(struct lifter *l, const struct section *section, u32 insn, const Elf64_Rela *rela,
                         struct reloc_use use)
{
    struct program *prog = l->prog;
    const Elf64_Sym *symbol = &prog->elf.symtab.at[ELF64_R_SYM(rela->r_info)];
    const struct section *named = symbol_section(&prog->elf, symbol);
    bool is_own = is_settled(&prog->elf, symbol);
    if (named->role == SECTION_FRAMES || named->role == SECTION_EXCEPTIONS)
        cannot_follow(rela, section);
    if (named->role == SECTION_CODE && !is_own)
        keep_offset(l, prog->symtab[ELF64_R_SYM(rela->r_info)].at, (i64)((u64)rela->r_addend + use.bias));
    if (insn != NO_INSN && !is_word_field(use.field)) {
        read_in_instruction(l, insn, rela, use);
        return true;
    }
    if (insn != NO_INSN)
        fill_word(prog, section, contents_of_section(&prog->elf, section), rela, use);
    if (is_settled_word(&prog->elf, rela, use))
        return false;
    if (is_own && named->role == SECTION_CODE)
        cannot_follow(rela, section);
    if (insn != NO_INSN)
        add_data_ref(l, input_place(prog, rela->r_offset), use.field, slot_for(l, rela, use));
    return true;
}

static void export_place(struct lifter *l, struct place place)
{
    struct elf_file *elf = &l->prog->elf;
    u64 slot = external_slot(elf, (struct external){ place.offset, place.section, UINT32_MAX }).offset;
    if (elf->sections.at[place.section].role == SECTION_CODE)
        add_data_ref(l, (struct place){ .section = elf->externals->index, .offset = (i64)slot }, FIELD_ABS64,
                     input_target(l->prog, place));
}

/* Other files may hold the address of anything that this one exports, so a slot holds it in their stead. A linker
 * script may count on the start of a section. */
void mark_exports(struct lifter *l)
{
    const struct elf_file *elf = &l->prog->elf;
    for (u32 i = 1; i < elf->symtab.count; i++)
        if (ELF64_ST_TYPE(elf->symtab.at[i].st_info) != STT_SECTION && !is_settled(elf, &elf->symtab.at[i]))
            export_place(l, l->prog->symtab[i].at);
    for_each(section, &elf->sections)
        export_place(l, (struct place){ .section = section->index });
}

/* Barriers against speculation may follow a function's last jump. */
static u32 last_before_barriers(const struct lifter *l, const struct piece *piece)
{
    u32 last = piece->end - 1;
    while (last > piece->first && has_mark(l, last, MARK_UNUSED) &&
           gist_at(l, last).flags == (FORM_EFFECT | FORM_PINNED))
        last--;
    return last;
}

void require_closed_sections(const struct lifter *l)
{
    for_each(piece, &l->pieces) {
        u32 last = last_before_barriers(l, piece);
        const struct form *form = form_at(l, last);
        bool is_last = piece == &last_of(&l->pieces) || piece[1].section != piece->section;
        if (is_last && has_mark(l, last, MARK_REACHED) && !(form->flags & FORM_SYSCALL) &&
            (form->kind <= INSN_NOP || (form->flags & FORM_CONDITIONAL)))
            refuse("code runs off the end of %s; link it with -Wl,--emit-relocs, and name the result",
                   piece->section->name);
        for (u32 insn = piece->first; insn < piece->end; insn++) {
            u32 pad = target_insn(l, l->prog->regions.at[l->insns.at[insn].region].pad);
            if (pad != NO_INSN && piece_of(l, pad)->section != piece->section)
                refuse("%s has landing pads in another section; link it with -Wl,--emit-relocs, and name the result",
                       piece->section->name);
        }
    }
}

/* The relocations of an object file. That of an instruction must lead a linker to the instruction's target. Any other
 * must be the input's, in the same place. */
#include "arch.h"
#include "check/checker.h"
#include "elf/unlinked.h"

struct matcher {
    struct checker *c;
    const struct section *section; /* Of the input. */
    struct interner good_types;
};

static struct relocations relocations_within(struct relocations all, u64 start, u64 size)
{
    u32 first = count_while(i, all.count, all.at[i].r_offset < start), count = 0;
    while (first + count < all.count && all.at[first + count].r_offset - start < size)
        count++;
    return (struct relocations){ count ? all.at + first : nullptr, count };
}

static const Elf64_Sym *symbol_of(const struct elf_file *elf, const Elf64_Rela *rela)
{
    return &elf->symtab.at[ELF64_R_SYM(rela->r_info)];
}

/* `insn` is empty outside the code. */
static struct reloc_use use_of(const struct matcher *m, const Elf64_Rela *rela, struct spot insn)
{
    struct reloc_site site = { ELF64_R_TYPE(rela->r_info), insn.bytes, insn.size,
                               insn.size ? rela->r_offset - insn.address : 0, 0 };
    return m->c->prog->arch->classify_reloc(&site);
}

static bool names_symbol(const struct checker *c, const Elf64_Rela *rela, u32 old_index)
{
    const Elf64_Sym *was = &c->prog->elf.symtab.at[old_index], *is = symbol_of(&c->written.elf, rela);
    if (ELF64_ST_TYPE(was->st_info) == STT_SECTION)
        return is->st_info == was->st_info && is->st_shndx == symbol_section(&c->prog->elf, was)->new_index;
    return ELF64_R_SYM(rela->r_info) == c->prog->symtab[old_index].new_index &&
           (ELF64_R_SYM(rela->r_info) || !old_index);
}

static bool names_part_of(const struct checker *c, const Elf64_Rela *rela, const struct section *section)
{
    const Elf64_Sym *symbol = symbol_of(&c->written.elf, rela);
    return is_settled(&c->written.elf, symbol) && symbol->st_shndx == section->new_index;
}

/* Null unless only the linker can resolve the target. */
static const struct external *external_of(const struct program *prog, target to)
{
    const struct place *place = target_place(prog, to);
    return place && place->section == prog->elf.externals->index ? external_at(&prog->elf, place->offset) : nullptr;
}

static const struct section *section_of(const struct program *prog, target to)
{
    const struct jump_table *table = target_table(prog, to);
    const struct block *block = table ? prog->blocks.at[table->at.block] : block_holding(prog, to);
    const struct place *place = table ? &table->at : target_place(prog, to);
    return block ? block->function->section : &prog->elf.sections.at[place ? place->section : 0];
}

bool is_left_to_linker(const struct checker *c, const struct insn *insn)
{
    const struct field *field = field_of(c->prog->arch, form_of(c->prog, insn)->field);
    bool is_distance = (field->origin == FROM_PC || field->origin == FROM_NEXT_PC) && field->part == PART_WHOLE;
    return is_unlinked(&c->prog->elf) && !(is_distance && section_of(c->prog, insn->target) == c->function->section);
}

static bool leads_to_target(const struct checker *c, const Elf64_Rela *rela, u8 bias, target to)
{
    const struct elf_file *input = &c->prog->elf;
    const struct external *external = external_of(c->prog, to);
    u64 offset = (u64)rela->r_addend + bias, address = symbol_of(&c->written.elf, rela)->st_value + offset;
    u64 meant = intended_address(c, to, rela->r_offset);
    if (!external)
        return names_part_of(c, rela, section_of(c->prog, to)) && address == meant;

    const Elf64_Sym *symbol = &input->symtab.at[external->symbol];
    if (!is_settled(input, symbol))
        return names_symbol(c, rela, external->symbol) && offset == (u64)external->addend;
    return names_part_of(c, rela, symbol_section(input, symbol)) && address == loaded_uint(c, meant, SLOT_SIZE);
}

static void check_target(const struct matcher *m, const Elf64_Rela *rela, const struct insn *insn, struct spot spot)
{
    if (!leads_to_target(m->c, rela, use_of(m, rela, spot).bias, insn->target))
        fault(m->c, spot.address, "a relocation leads an instruction to the wrong place");
}

/* A word that means a place in this file is linked, for the check of the data. */
static void check_copy(const struct matcher *m, const Elf64_Rela *old, const Elf64_Rela *new, struct spot insn)
{
    const struct checker *c = m->c;
    const Elf64_Sym *symbol = symbol_of(&c->prog->elf, old);
    struct reloc_use use = use_of(m, new, insn);
    bool is_linked = is_word_field(use.field) && use.role != RELOC_SLOT && is_settled(&c->prog->elf, symbol);
    if (is_linked ? !names_part_of(c, new, symbol_section(&c->prog->elf, symbol))
                  : !names_symbol(c, new, ELF64_R_SYM(old->r_info)) || new->r_addend != old->r_addend)
        fault(c, new->r_offset, "a relocation names another symbol or offset");
    if (is_linked)
        link_word(c, loaded_bytes(c, new->r_offset, word_size(use.field), 0), new, use.field,
                  symbol_of(&c->written.elf, new)->st_value);
}

static void check_places(const struct matcher *m, struct relocations old, u64 from, struct relocations new, u64 to)
{
    bool are_same = old.count == new.count;
    for (u32 i = 0; are_same && i < old.count; i++)
        are_same = old.at[i].r_offset - from == new.at[i].r_offset - to &&
                   ELF64_R_TYPE(old.at[i].r_info) == ELF64_R_TYPE(new.at[i].r_info);
    if (!are_same)
        fault(m->c, to, "a relocation is lost, new or of another type");
}

static bool occurs_in_input(const struct checker *c, const struct form *form, struct new_reloc reloc)
{
    for_each(section, &c->prog->elf.sections)
        for_each(rela, &c->old_relocations[section->role == SECTION_CODE ? section->index : 0]) {
            u64 start = rela->r_offset - section->in.sh_addr - reloc.offset;
            if (ELF64_R_TYPE(rela->r_info) == reloc.type && start < section->in.sh_size &&
                form->size <= section->in.sh_size - start &&
                has_form(c->prog->arch, form,
                         (struct spot){ section->bytes + start, form->size, .big_endian = c->prog->elf.big_endian }))
                return true;
        }
    return false;
}

/* The type is the usual one for the instruction, or one that the assembler gave to an equal instruction. */
static bool fits_instruction(struct matcher *m, u32 form_id, struct new_reloc reloc)
{
    const struct program *prog = m->c->prog;
    const struct form *form = &prog->forms.at[form_id];
    struct new_reloc usual = prog->arch->reloc_for(form, reloc.type);
    u32 key[] = { form_id, reloc.type, reloc.offset }, known = m->good_types.entries.count;
    return (usual.type == reloc.type && usual.offset == reloc.offset) ||
           intern(&m->good_types, key, sizeof key) <= known || occurs_in_input(m->c, form, reloc);
}

/* A call may have become a jump, and so have another type. */
static bool keeps_way(const struct program *prog, const struct insn *insn, u32 type, enum reloc_role role)
{
    const struct external *external = external_of(prog, insn->target);
    u32 way = external ? external->way : WAY_DIRECT;
    if (way == WAY_THROUGH_GOT)
        return role == RELOC_SLOT;
    return role == RELOC_BRANCH || (way == WAY_DIRECT ? role == RELOC_DIRECT : way == WAY_OF_TYPE + type);
}

static void check_changeable(struct matcher *m, const struct insn *insn, struct spot spot, struct relocations new)
{
    const struct checker *c = m->c;
    const struct form *form = form_of(c->prog, insn);
    u32 needed = form->field && is_left_to_linker(c, insn);
    if (new.count < needed || (new.count > needed && !(form->flags & FORM_PINNED)))
        fault(c, spot.address, "an instruction lacks a relocation, or has one too many");
    if (!needed)
        return;

    u32 type = ELF64_R_TYPE(new.at->r_info);
    if (!fits_instruction(m, insn->form, (struct new_reloc){ type, new.at->r_offset - spot.address }) ||
        !keeps_way(c->prog, insn, type, use_of(m, new.at, spot).role))
        fault(c, spot.address, "an instruction has a relocation of the wrong type");
    check_target(m, new.at, insn, spot);
}

static void check_insn(struct matcher *m, const struct insn *insn, struct spot spot, struct relocations new)
{
    const struct checker *c = m->c;
    const struct elf_file *input = &c->prog->elf;
    const struct form *form = form_of(c->prog, insn);
    u64 from = m->section->in.sh_addr + (insn->origin - m->section->in.sh_offset);
    if ((!c->function->rigid && form->kind != INSN_DATA) || (form->field && !is_left_to_linker(c, insn))) {
        check_changeable(m, insn, spot, new);
        return;
    }

    struct relocations old = relocations_within(c->old_relocations[m->section->index], from, spot.size);
    check_places(m, old, from, new, spot.address);
    for (u32 i = 0; i < old.count; i++) {
        const Elf64_Sym *symbol = symbol_of(input, &old.at[i]);
        if (form->field && is_settled(input, symbol) && symbol_section(input, symbol)->role == SECTION_CODE)
            check_target(m, &new.at[i], insn, spot);
        else
            check_copy(m, &old.at[i], &new.at[i], spot);
    }
}

/* Returns how many relocations its instructions have. */
static u32 check_function(struct matcher *m, const struct function *function)
{
    const struct checker *c = m->c;
    u32 count = 0;
    for_each_block(block, function) {
        struct spot spot = { .address = block->address };
        for_each_insn(insn, block) {
            spot.size = form_of(c->prog, insn)->size;
            spot.bytes = loaded_bytes(c, spot.address, spot.size, PF_X);
            struct relocations new =
                relocations_within(c->new_relocations[m->section->new_index], spot.address, spot.size);
            check_insn(m, insn, spot, new);
            count += new.count;
            spot.address += spot.size;
        }
    }
    return count;
}

static void check_data_section(const struct matcher *m)
{
    const struct section *section = m->section;
    struct relocations old = m->c->old_relocations[section->index], new = m->c->new_relocations[section->new_index];
    check_places(m, old, section->in.sh_addr, new, section->address);
    for (u32 i = 0; i < old.count; i++)
        check_copy(m, &old.at[i], &new.at[i], (struct spot){});
}

void check_relocations(struct checker *c)
{
    struct matcher m = { .c = c };
    u32 count = 0;
    for_each_function(function, c->prog) {
        c->function = function;
        m.section = function->section;
        count += check_function(&m, function);
        if (function->next && function->next->section == m.section)
            continue;
        if (count != c->new_relocations[m.section->new_index].count)
            fault(c, m.section->address, "a relocation lies in no instruction");
        count = 0;
    }
    c->function = nullptr;

    for_each(section, &c->prog->elf.sections) {
        m.section = section;
        if (is_allocated(section) && section->role == SECTION_COPIED)
            check_data_section(&m);
    }
    free_interner(&m.good_types);
}

/* In ELFv1 a function's symbol names three words in .opd: the address of its code, its TOC pointer, and a spare. */
#include "ppc64/lifting.h"

static u64 word_at_place(const struct program *prog, struct place place)
{
    const struct section *section = &prog->elf.sections.at[place.section];
    bool is_stored = section->bytes && place.offset >= 0 && (u64)place.offset + 8 <= section->in.sh_size;
    return is_stored ? load_uint(section->bytes + place.offset, 8, ppc64_abi.big_endian) : 0;
}

/* Only GNU ld fills in a descriptor that the loader will relocate. */
static void fill_descriptors(const struct program *prog, const struct section *descriptors)
{
    for_each(table, &prog->elf.sections) {
        if (!holds_dynamic_relocations(table))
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

void find_descriptors(struct program *prog)
{
    const struct section *descriptors = section_named(&prog->elf, ".opd");
    if (!descriptors || !descriptors->bytes)
        return;
    prog->descriptors = descriptors;
    fill_descriptors(prog, descriptors);
    follow_descriptors(prog, &prog->elf.symtab, prog->symtab);
    follow_descriptors(prog, &prog->elf.dynsym, prog->dynsym);
}

u64 toc_in_descriptor(const struct program *prog, target descriptor)
{
    struct place second = *target_place(prog, descriptor);
    second.offset += 8;
    return word_at_place(prog, second);
}

/* mold makes its own descriptors. */
void read_descriptors(struct lifter *l)
{
    const struct section *table = l->prog->descriptors;
    u64 toc = address_of(l->prog, l->prog->anchor);
    for_each(evidence, &l->prog->elf.sections)
        if (evidence->role == SECTION_EVIDENCE && evidence->in.sh_info == table->index && evidence->in.sh_size)
            return;
    for (u64 at = 0; at + 8 <= table->in.sh_size; at += 8) {
        u64 address = table->in.sh_addr + at, contents = load_uint(table->bytes + at, 8, ppc64_abi.big_endian);
        target to = contents == toc ? l->prog->anchor : address_target(l, contents);
        word_at(l, address)->named = to;
        if (contents && !word_at(l, address)->is_dynamic)
            add_data_ref(l, input_place(l->prog, address), FIELD_ABS64, to);
    }
}

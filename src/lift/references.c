/* Finds what each address in the code and the data means.
 *
 * The bytes are the truth, and an emitted relocation is evidence: it shows which immediates are addresses, and
 * names the section that each moves with. Where it says plainly "symbol plus addend", the bytes must agree, or the
 * file is refused. Where the linker chose the address, as for a GOT slot or a PLT entry, it is read from the bytes;
 * if it is built in parts, the relocations show which parts belong together. */
#include "lift/lifter.h"
#include "support/diag.h"

struct reloc {
    const struct section *section;
    const Elf64_Rela *rela;
    const Elf64_Sym *symbol;
    struct reloc_use use;
    struct spot spot;
    u32 insn; /* NO_INSN for a word of data. */
};

/* One address that the linker chose, and the parts of it that we have met. */
struct assembly {
    u64 parts[PART_COUNT];
    u32 seen;
};

struct waiting {
    const Elf64_Rela *rela;
    u32 insn, assembly;
};

struct reading {
    struct lifter *l;
    struct interner assembly_ids;
    vec(struct assembly) assemblies;
    vec(struct waiting) waiting;
};

[[noreturn]] static void mismatch(const struct reloc *r)
{
    enum { TAG_SHIFT = 56 };
    if (r->symbol && ((r->symbol->st_value + r->rela->r_addend) ^ r->section->in.sh_addr) >> TAG_SHIFT)
        refuse("has tagged global variables; build without -fsanitize=hwaddress, or leave it as it is");
    refuse("relocation type %u at %#llx in %s does not describe the bytes there; link with GNU ld, lld or mold, and "
           "run pleat before any other tool",
           (unsigned)ELF64_R_TYPE(r->rela->r_info), (unsigned long long)r->rela->r_offset, r->section->name);
}

struct word *word_at(struct lifter *l, u64 address)
{
    u32 id = intern(&l->word_ids, &address, sizeof address);
    extend(&l->words, id);
    return &l->words.at[id - 1];
}

/* Returns the instruction in which the word starts, or NO_INSN outside the code. */
static u32 mark_word(struct lifter *l, struct place at, unsigned field)
{
    const struct section *section = &l->prog->elf.sections.at[at.section];
    if (section->role != SECTION_CODE)
        return NO_INSN;
    u32 origin = section->in.sh_offset + at.offset, first = insn_at(l, origin);
    for (u32 insn = first; insn <= insn_at(l, origin + word_size(field) - 1); insn++) {
        mark(l, insn, MARK_SAID_DATA);
        if (!l->insns.at[insn].target) /* The word before this one may have been taken for an operand. */
            l->scanned.at[insn].field = FIELD_NONE;
    }
    return first;
}

void add_data_ref(struct lifter *l, struct place at, unsigned field, target to)
{
    mark(l, mark_word(l, at, field), MARK_LABEL);
    push(&l->prog->data_refs, (struct data_ref){ at, to, at.section, .field = field });
}

static void set_reference(struct lifter *l, u32 insn, unsigned field, target to)
{
    l->scanned.at[insn].field = field;
    l->insns.at[insn].target = to;
    mark(l, insn, MARK_RELOCATED);
}

void add_stub_reference(struct lifter *l, u64 address, unsigned field, u64 destination)
{
    target to = address_target(l, destination);
    u32 insn = target_insn(l, address_target(l, address));
    if (is_word_field(field))
        add_data_ref(l, input_place(l->prog, address), field, to);
    else if (!has_mark(l, insn, MARK_RELOCATED))
        set_reference(l, insn, field, to);
}

static struct place named_place(const struct lifter *l, const Elf64_Rela *rela)
{
    const struct symbol_place *symbol = &l->prog->symtab[ELF64_R_SYM(rela->r_info)];
    struct place place = symbol->descriptor ? *target_place(l->prog, symbol->descriptor) : symbol->at;
    place.offset = (i64)((u64)place.offset + rela->r_addend);
    return place;
}

static u64 named_address(const struct lifter *l, const Elf64_Rela *rela)
{
    struct place place = named_place(l, rela);
    return l->prog->elf.sections.at[place.section].in.sh_addr + place.offset;
}

/* The target that the relocation names. An offset from a symbol in code holds only if nothing between them moves. */
static target named_target(struct lifter *l, const Elf64_Rela *rela)
{
    u32 index = ELF64_R_SYM(rela->r_info);
    target to = input_target(l->prog, named_place(l, rela));
    if (!rela->r_addend || ELF64_ST_TYPE(l->prog->elf.symtab.at[index].st_info) == STT_SECTION)
        return to;
    u32 from = target_insn(l, input_target(l->prog, l->prog->symtab[index].at)), insn = target_insn(l, to);
    if (from != NO_INSN && insn != NO_INSN && piece_of(l, from) != piece_of(l, insn))
        glue(l, from, insn, "addressed from another symbol");
    return to;
}

static target chosen_target(struct lifter *l, const Elf64_Rela *rela, u64 address)
{
    bool is_named = ELF64_R_SYM(rela->r_info) && address == named_address(l, rela);
    return is_named ? named_target(l, rela) : address_target(l, address);
}

/* Whether the symbol's address is the only one that a direct reference can hold. */
static bool is_plain(const Elf64_Sym *symbol)
{
    return symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC;
}

/* In a file that is not position-independent, nothing else says that a GOT slot holds an address. */
static void read_slot(struct lifter *l, const Elf64_Rela *rela, u64 address)
{
    const struct section *got = section_at(&l->prog->elf, address);
    struct word *word = word_at(l, address);
    if (word->named || !got || !got->bytes || address + 8 > input_end(got))
        return;
    word->named = named_target(l, rela);
    word->is_slot = true;
    u64 contents = load_uint(got->bytes + (address - got->in.sh_addr), 8, l->prog->elf.big_endian);
    if (contents && !word->is_dynamic) {
        word->is_patched = true;
        target to = chosen_target(l, rela, contents);
        word->holds = l->prog->elf.header.e_type == ET_EXEC ? to : 0;
        add_data_ref(l, input_place(l->prog, address), FIELD_ABS64, to);
    }
}

static target resolve(struct lifter *l, const Elf64_Rela *rela, enum reloc_role role, u64 address)
{
    /* Some linkers make an instruction name the symbol, or its PLT entry, and leave the relocation as it was. */
    const struct section *section = role == RELOC_SLOT ? section_at(&l->prog->elf, address) : nullptr;
    if (role == RELOC_SLOT && (address == named_address(l, rela) || (section && section->role == SECTION_CODE)))
        role = RELOC_DIRECT;
    if (role == RELOC_SLOT)
        read_slot(l, rela, address);
    return role == RELOC_DIRECT ? chosen_target(l, rela, address) : address_target(l, address);
}

struct assembly_key {
    i64 addend;
    u32 symbol;
    u16 role, is_slice;
};

static void wait_for_other_parts(struct reading *rd, const struct reloc *r, u64 share)
{
    const struct field *field = field_of(rd->l->prog->arch, r->use.field);
    struct assembly_key key = { r->rela->r_addend, ELF64_R_SYM(r->rela->r_info), r->use.role, field->is_slice };
    if (key.role == RELOC_TLS_MODULE_SLOT)
        key.addend = key.symbol = 0;
    u32 id = intern(&rd->assembly_ids, &key, sizeof key);
    extend(&rd->assemblies, id);

    struct assembly *assembly = &rd->assemblies.at[id - 1];
    if ((assembly->seen >> field->part & 1) && assembly->parts[field->part] != share) {
        /* lld points a pc-relative reference to a missing weak symbol at the instruction itself. */
        if (r->use.role != RELOC_DIRECT || ELF64_ST_BIND(r->symbol->st_info) != STB_WEAK)
            mismatch(r);
        set_reference(rd->l, r->insn, r->use.field, address_target(rd->l, share));
        return;
    }
    assembly->seen |= 1 << field->part;
    assembly->parts[field->part] = share;
    rd->l->scanned.at[r->insn].field = r->use.field;
    push(&rd->waiting, (struct waiting){ r->rela, r->insn, id });
}

static void join_parts(struct reading *rd)
{
    struct lifter *l = rd->l;
    for_each(part, &rd->waiting) {
        const struct assembly *assembly = &rd->assemblies.at[part->assembly - 1];
        const struct assembly_key *key = interned(&rd->assembly_ids, part->assembly)->key;
        u64 address = 0;
        for (int i = 0; i < PART_COUNT; i++)
            address += assembly->parts[i];

        /* A lone part is what the linker's relaxing left of a sequence. A low one is now a constant. */
        unsigned field = l->scanned.at[part->insn].field;
        if (assembly->seen == 1 << PART_LOW)
            l->scanned.at[part->insn].field = FIELD_NONE;
        else if (!(assembly->seen >> PART_LOW & 1))
            set_reference(l, part->insn, field, address_target(l, address));
        else
            set_reference(l, part->insn, field, resolve(l, part->rela, key->role, address));
    }
}

/* An instruction has one target, so the other is patched like data. */
static void read_second_address(struct lifter *l, const struct reloc *r, u64 address)
{
    struct place at = { .section = r->section->index, .offset = (i64)(r->rela->r_offset - r->section->in.sh_addr) };
    make_rigid(piece_of(l, r->insn), "two addresses in one instruction");
    push(&l->prog->data_refs,
         (struct data_ref){ at, chosen_target(l, r->rela, address), at.section, .field = FIELD_ABS32 });
}

static void read_instruction_reloc(struct reading *rd, const struct reloc *r)
{
    struct lifter *l = rd->l;
    const struct arch *arch = l->prog->arch;
    u64 share = read_address(arch, r->use.field, &r->spot);
    unsigned first_field = l->scanned.at[r->insn].field;
    if (r->use.rigid)
        make_rigid(piece_of(l, r->insn), r->use.rigid);
    if (r->use.may_be_second && first_field && first_field != r->use.field) {
        read_second_address(l, r, share);
    } else if (field_of(arch, r->use.field)->part == PART_WHOLE) {
        set_reference(l, r->insn, r->use.field, resolve(l, r->rela, r->use.role, share));
    } else if (r->use.role == RELOC_DIRECT && is_plain(r->symbol)) {
        if (!holds_address(arch, r->use.field, &r->spot, named_address(l, r->rela)))
            mismatch(r);
        set_reference(l, r->insn, r->use.field, named_target(l, r->rela));
    } else {
        wait_for_other_parts(rd, r, share);
    }
}

/* Returns false unless the word is a distance to code. The linker may have put a PLT entry in place of the symbol. */
static bool read_distance(struct lifter *l, const struct reloc *r, struct place at, u64 address)
{
    struct program *prog = l->prog;
    if (field_of(prog->arch, r->use.field)->origin != FROM_PC || !is_allocated(r->section))
        return false;
    struct place named = named_place(l, r->rela);
    if (address != named_address(l, r->rela)) {
        named = input_place(prog, address - r->rela->r_addend);
        named.offset = (i64)((u64)named.offset + r->rela->r_addend);
    }
    if (prog->elf.sections.at[named.section].role != SECTION_CODE)
        return false;
    mark_word(l, at, r->use.field);
    struct data_ref ref = { at, input_target(prog, named), at.section, .field = r->use.field };
    push(&l->distances, (struct distance){ r->spot.address, .ref = ref, .named = named, .addend = r->rela->r_addend,
                                           .has_symbol = ELF64_ST_TYPE(r->symbol->st_info) != STT_SECTION });
    return true;
}

/* In data the addend counts from the slot, as when a relative vtable measures from its own first entry. */
static target resolve_slot_word(struct lifter *l, const Elf64_Rela *rela, u64 address)
{
    u64 slot = address - rela->r_addend;
    read_slot(l, &(Elf64_Rela){ rela->r_offset, rela->r_info, 0 }, slot);
    l->prog->has_slot_offsets |= rela->r_addend != 0;

    struct place place = input_place(l->prog, slot);
    place.offset = (i64)((u64)place.offset + rela->r_addend);
    return input_target(l->prog, place);
}

static void read_word_reloc(struct lifter *l, const struct reloc *r)
{
    struct place at = { .section = r->section->index, .offset = r->spot.bytes - r->section->bytes };
    u64 address = read_address(l->prog->arch, r->use.field, &r->spot);
    bool agrees = holds_address(l->prog->arch, r->use.field, &r->spot, named_address(l, r->rela));
    if (r->use.role == RELOC_DIRECT && agrees)
        address = named_address(l, r->rela);

    if (r->use.field == FIELD_ABS64 && is_allocated(r->section)) {
        u32 id = find_interned(&l->word_ids, &r->spot.address, sizeof r->spot.address);
        if (id && l->words.at[id - 1].is_dynamic) {
            l->words.at[id - 1].named = named_target(l, r->rela);
            return;
        }
    }
    if (r->use.role == RELOC_DIRECT && is_plain(r->symbol) && !agrees && is_allocated(r->section))
        mismatch(r);
    if (r->use.role == RELOC_SLOT)
        add_data_ref(l, at, r->use.field, resolve_slot_word(l, r->rela, address));
    else if (!read_distance(l, r, at, address))
        add_data_ref(l, at, r->use.field, resolve(l, r->rela, r->use.role, address));
}

static void read_reloc(struct reading *rd, const struct section *section, const Elf64_Rela *rela)
{
    struct lifter *l = rd->l;
    struct program *prog = l->prog;
    struct reloc r = { section, rela, .insn = NO_INSN };
    struct reloc_site site = { .type = ELF64_R_TYPE(rela->r_info) };
    u64 offset = rela->r_offset - section->in.sh_addr;
    if (!site.type && !(is_unlinked(&prog->elf) && section->role == SECTION_CODE))
        return;
    if (offset >= section->in.sh_size || ELF64_R_SYM(rela->r_info) >= prog->elf.symtab.count)
        mismatch(&r);
    r.symbol = &prog->elf.symtab.at[ELF64_R_SYM(rela->r_info)];

    if (section->role == SECTION_CODE) {
        r.insn = insn_at(l, section->in.sh_offset + offset);
        r.spot = insn_spot(l, section, r.insn);
        site.insn = r.spot.bytes;
        site.size = r.spot.size;
        site.offset = rela->r_offset - r.spot.address;
        site.after = input_end(section) - r.spot.address - site.size;
    }
    r.use = prog->arch->classify_reloc(&site);
    if (is_unlinked(&prog->elf) && read_unlinked_reloc(l, section, r.insn, rela, r.use))
        return;
    if (r.use.role == RELOC_UNKNOWN)
        refuse("cannot follow relocation type %u at %#llx in %s; use a common code model, or leave it as it is",
               site.type, (unsigned long long)rela->r_offset, section->name);
    if (r.use.is_size)
        keep_offset(l, prog->symtab[ELF64_R_SYM(rela->r_info)].at, (i64)r.symbol->st_size - 1);
    if (r.use.role == RELOC_IGNORED)
        return;

    /* Only a whole address has a bias, so this copy never waits for other parts. */
    Elf64_Rela biased = { rela->r_offset, rela->r_info, (i64)((u64)rela->r_addend + r.use.bias) };
    r.rela = r.use.bias ? &biased : rela;
    if (!is_word_field(r.use.field)) {
        read_instruction_reloc(rd, &r);
        return;
    }
    r.spot = (struct spot){ section->bytes + offset, word_size(r.use.field), rela->r_offset, 0, prog->elf.big_endian };
    if (r.spot.size > section->in.sh_size - offset)
        mismatch(&r);
    read_word_reloc(l, &r);
}

void read_references(struct lifter *l)
{
    struct elf_file *elf = &l->prog->elf;
    struct reading rd = { .l = l };
    find_dynamic_words(l);
    for_each(table, &elf->sections) {
        if (table->role != SECTION_EVIDENCE)
            continue;
        const struct section *section = &elf->sections.at[table->in.sh_info];
        if (!section->bytes || (section->role != SECTION_COPIED && section->role != SECTION_CODE))
            continue;
        struct relocations relocations = relocations_in(elf, table);
        for_each(rela, &relocations)
            read_reloc(&rd, section, rela);
    }
    join_parts(&rd);
    sort_distances(l);
    free_interner(&rd.assembly_ids);
    free(rd.assemblies.at);
    free(rd.waiting.at);

    if (is_unlinked(elf)) {
        mark_exports(l);
        if (l->prog->arch->survey_object)
            l->prog->arch->survey_object(l);
        return;
    }
    for_each(section, &elf->sections)
        if (section->role == SECTION_CODE && l->prog->arch->find_stub_references)
            l->prog->arch->find_stub_references(l, section);
    read_dynamic_references(l);
}

/* The code that linkers write, which has no relocations that we can trust.
 *
 * A stub loads a slot, or computes an address, and jumps there through r12. Stubs become ordinary functions. glink is
 * where an unbound slot leads; it tells the slots apart by the address at which it was entered, so it moves whole. */
#include "lift/lifter.h"
#include "ppc64/words.h"

enum { LONGEST_STUB = 10, GLINK_BIAS = 32, LONGEST_RESOLVER = 80 };

/* 0 outside the code. */
static u32 word_at_address(const struct elf_file *elf, u64 address)
{
    const struct section *section = section_at(elf, address);
    bool is_code = section && section->role == SECTION_CODE && address + 4 <= input_end(section);
    return is_code ? word_in(section->bytes + (address - section->in.sh_addr)) : 0;
}

static u64 dynamic_value(const struct elf_file *elf, i64 tag)
{
    const u8 *field = dynamic_field(elf, tag);
    return field ? load_uint(field, 8, elf->big_endian) : 0;
}

struct glink {
    u64 start, end;
    u64 base, distance; /* The address that the resolver takes, and the word that says how far the slots are from it. */
};

/* Where the entry at `*address` goes, or 0. ELFv1's load their own number first. */
static u64 pass_entry(const struct elf_file *elf, u64 *address)
{
    for (int length = 0; length < 3; length++) {
        u32 word = word_at_address(elf, *address);
        *address += 4;
        if ((word & 0xfc000003) == B)
            return *address - 4 + sign_extend(word, 26);
        if (rt_of(word) || ra_of(word) || !word)
            break;
    }
    return 0;
}

static bool find_glink(const struct elf_file *elf, struct glink *glink)
{
    u64 first = dynamic_value(elf, DT_PPC64_GLINK) + GLINK_BIAS, next = first;
    u64 resolver = first == GLINK_BIAS ? 0 : pass_entry(elf, &next);
    if (!resolver || first - resolver > LONGEST_RESOLVER)
        return false;
    *glink = (struct glink){ .start = resolver };
    do
        glink->end = next;
    while (pass_entry(elf, &next) == resolver);

    for (u64 address = resolver; address < first && !glink->distance; address += 4) {
        u32 word = word_at_address(elf, address);
        if (word == BCL_NEXT)
            glink->base = address + 4;
        if (glink->base && is_ld(word) && ra_of(word) == 11)
            glink->distance = glink->base + displacement_of(word);
    }
    glink->start = MIN(resolver, glink->distance);
    return glink->distance && section_at(elf, glink->distance + 7) == section_at(elf, resolver) &&
           section_at(elf, glink->start) == section_at(elf, resolver);
}

void ppc64_find_stubs(struct lifter *l)
{
    static const char *const names[] = { "*.plt_call.*", "*.plt_branch*", "*.long_branch*", "*.global_entry.*",
                                         nullptr };
    const struct elf_file *elf = &l->prog->elf;
    for_each(symbol, &elf->symtab) {
        const char *name = symbol_name(&elf->symtab, symbol);
        if (ELF64_ST_TYPE(symbol->st_info) == STT_NOTYPE && strchr(name, '.') && matches_any(name, names))
            push(&l->stubs, (struct stub){ symbol->st_value, .name = name });
    }
    struct glink glink;
    if (find_glink(elf, &glink))
        push(&l->stubs, (struct stub){ glink.start, glink.end - glink.start, "glink", .is_plt = true });
}

static void read_glink(struct lifter *l, const struct section *section)
{
    const struct elf_file *elf = &l->prog->elf;
    struct glink glink;
    if (!find_glink(elf, &glink) || section_at(elf, glink.distance) != section)
        return;
    u64 header = dynamic_value(elf, DT_PLTGOT);
    struct place slots = input_place(l->prog, header);
    u64 distance = load_uint(section->bytes + (glink.distance - section->in.sh_addr), 8, elf->big_endian);
    slots.offset += (i64)(glink.distance + distance - header);
    add_data_ref(l, input_place(l->prog, glink.distance), FIELD_REL64, place_target(l->prog, slots));
}

struct scan {
    struct lifter *l;
    struct piece *piece;
    u64 toc;
    const struct section *branch_table;
};

static u32 word_of(const struct scan *s, u32 insn)
{
    return insn < s->piece->end && s->l->scanned.at[insn].size >= 4 ? word_in(bytes_at(s->l, insn)) : 0;
}

static void overwrite(const struct scan *s, u32 insn, u32 word)
{
    put_word(s->l->prog->elf.image + s->l->insns.at[insn].origin, word);
}

static void refer(const struct scan *s, u32 insn, unsigned field, u64 destination)
{
    add_stub_reference(s->l, insn_address(s->l, insn), field, destination);
}

static bool is_stub_register(unsigned reg)
{
    return reg == PPC_TOC || reg == 11 || reg == 12;
}

static bool is_load_or_sum(u32 word)
{
    return (is_ld(word) || opcode_of(word) == OP_ADDI) && is_stub_register(rt_of(word)) &&
           is_stub_register(ra_of(word));
}

/* The branch through CTR that ends the stub that goes on at `insn`, or NO_INSN. */
static u32 end_of_stub(const struct scan *s, u32 insn)
{
    enum { COMPARE_TOC = 0x28220000, BNECTR = 0x4ce20420 };
    bool has_destination = false;
    for (u32 end = insn + LONGEST_STUB; insn < end; insn++) {
        u32 word = word_of(s, insn);
        if (word == BCTR || word == BCTRL || word == BNECTR)
            return has_destination ? insn : NO_INSN;
        if (word == x_form(MTCTR, 12, 0, 0))
            has_destination = true;
        else if (!is_load_or_sum(word) && !is_x_form(word, XOR) && !is_x_form(word, ADD) && word != COMPARE_TOC &&
                 word != ppc64_abi.save_toc)
            break;
    }
    return NO_INSN;
}

static void note_slot(const struct scan *s, u32 first, u32 end, u64 slot)
{
    static const char *const names[] = { ".plt", ".got*", nullptr };
    const struct section *section = section_at(&s->l->prog->elf, slot);
    if (!section || !matches_any(section->name, names) || word_of(s, end) == BCTRL)
        return;
    mark_import(s->l, first, slot);
    if (first > s->piece->first && word_of(s, first - 1) == ppc64_abi.save_toc)
        mark_import(s->l, first - 1, slot);
}

/* Turns a stub that only lengthens a branch into that branch. Layout makes others where they are still needed. */
static bool bypass(const struct scan *s, u32 first, u32 end, u64 slot)
{
    struct lifter *l = s->l;
    const struct section *table = s->branch_table;
    if (!table || slot - table->in.sh_addr >= table->in.sh_size || end - first > 3 || word_of(s, end) != BCTR)
        return false;
    u64 destination = word_at(l, slot)->addend;
    if (!destination && table->bytes && slot + 8 <= input_end(table))
        destination = load_uint(table->bytes + (slot - table->in.sh_addr), 8, ppc64_abi.big_endian);
    u32 there = word_at_address(&l->prog->elf, destination);
    if (section_at(&l->prog->elf, destination) != s->piece->section || (rt_of(there) == PPC_TOC && ra_of(there) == 12))
        return false;
    for (u32 insn = first; insn <= end; insn++) {
        overwrite(s, insn, insn == first ? B : NOP);
        l->insns.at[insn].target = 0;
        l->scanned.at[insn] = (struct scanned){ l->scanned.at[insn].marks & ~MARK_RELOCATED, 4, FIELD_NONE };
    }
    refer(s, first, FIELD_BRANCH, destination);
    word_at(l, slot)->is_retired = true;
    return true;
}

/* ELFv1 loads up to three words through one `addis`, which is wrong if they come to straddle 64 KiB. So the first
 * load now leaves the slot's address in the base, unless an `addi` does. */
static void read_loads(const struct scan *s, u32 first, u32 end, unsigned field, u64 slot)
{
    unsigned base = ra_of(word_of(s, first));
    i64 low = displacement_of(word_of(s, first));
    for (u32 insn = first; insn < end; insn++) {
        u32 word = word_of(s, insn);
        if (!is_load_or_sum(word) || ra_of(word) != base)
            continue;
        i64 further = displacement_of(word) - low;
        if (!further || base == PPC_TOC) {
            refer(s, insn, field, slot + further);
        } else if (!has_mark(s->l, insn, MARK_RELOCATED)) {
            overwrite(s, first, word_of(s, first) | UPDATES);
            overwrite(s, insn, d_form(OP_LD, rt_of(word), base, further));
        }
        if (rt_of(word) == base)
            return;
    }
}

/* Returns the stub's last instruction, or `first` if none starts there. */
static u32 read_toc_stub(const struct scan *s, u32 first)
{
    u32 word = word_of(s, first), low = first + (opcode_of(word) == OP_ADDIS), user = word_of(s, low);
    bool has_high = low != first;
    if (!is_load_or_sum(user) || (has_high ? ra_of(user) != rt_of(word) : !is_ld(user) || rt_of(user) != 12))
        return first;
    u32 end = end_of_stub(s, low);
    if (end == NO_INSN)
        return first;
    u64 slot = s->toc + (has_high ? displacement_of(word) * 0x10000 : 0) + displacement_of(user);
    if (is_ld(user) && bypass(s, first, end, slot))
        return end;
    if (has_high)
        refer(s, first, FIELD_TOC_HIGH, slot);
    read_loads(s, low, end, has_high ? FIELD_TOC_LOW : FIELD_TOC, slot);
    if (is_ld(user) || ppc64_abi.has_descriptors)
        note_slot(s, first, end, slot);
    return end;
}

/* From `base`, which holds the address `bias` bytes before the stub. */
static void read_pc_stub(const struct scan *s, u32 first, unsigned base, unsigned bias)
{
    u32 word = word_of(s, first), low = first + (opcode_of(word) == OP_ADDIS), user = word_of(s, low);
    if (ra_of(word) != base || rt_of(word) != 12 || !is_load_or_sum(user) || (low != first && ra_of(user) != 12))
        return;

    /* A relocation here adds the bias to its symbol, and so names code that may not stay that far from it. */
    s->l->scanned.at[first].marks &= ~MARK_RELOCATED;
    s->l->scanned.at[low].marks &= ~MARK_RELOCATED;
    u64 slot = insn_address(s->l, first) - bias + displacement_of(user);
    if (low == first) {
        refer(s, first, bias ? FIELD_PC8 : FIELD_PC, slot);
        return;
    }
    slot += displacement_of(word) * 0x10000;
    refer(s, first, bias ? FIELD_PC8_HIGH : FIELD_PC_HIGH, slot);
    refer(s, low, bias ? FIELD_PC12_LOW : FIELD_PC4_LOW, slot);
    u32 end = end_of_stub(s, low);
    if (is_ld(user) && end != NO_INSN)
        note_slot(s, bias ? first - 4 : first, end, slot);
}

static void read_global_entry(const struct scan *s, u32 insn)
{
    enum { SLACK = 4096 }; /* Assembly may measure from a label nearby. */
    struct lifter *l = s->l;
    struct spot spot = insn_spot(l, s->piece->section, insn);
    i64 error = (i64)(read_address(l->prog->arch, l->scanned.at[insn].field, &spot) - s->toc);
    struct place toc = *target_place(l->prog, l->prog->anchor);
    toc.offset += error;
    if (error > -SLACK && error < SLACK) {
        l->insns.at[insn].target = place_target(l->prog, toc);
        mark(l, insn, MARK_RELOCATED);
    }
    if (error || insn + 1 == s->piece->end) {
        make_rigid(s->piece, "unusual global entry");
        return;
    }
    mark(l, insn, MARK_ENTRY | MARK_LABEL);
    mark(l, insn + 1, MARK_ENTRY | MARK_LABEL);
}

/* A frame of ours around the call would hold no r2 to restore. */
static void check_restoring_call(const struct scan *s, u32 insn)
{
    u64 callee = insn_address(s->l, insn) + sign_extend(word_of(s, insn) & ~3U, 26);
    if (word_at_address(&s->l->prog->elf, callee) != ppc64_abi.save_toc)
        make_rigid(s->piece, "saves r2 for its callee");
}

static u32 read_insn(const struct scan *s, u32 insn)
{
    struct lifter *l = s->l;
    u32 word = word_of(s, insn);
    unsigned field = l->scanned.at[insn].field;
    if (field == FIELD_ENTRY || field == FIELD_FIXED_ENTRY) {
        read_global_entry(s, insn);
    } else if (field == FIELD_BRANCH && l->scanned.at[insn].size == 8) {
        check_restoring_call(s, insn);
    } else if (field == FIELD_PC34 && opcode_of(word_in(bytes_at(l, insn) + 4)) != OP_ADDI) {
        struct spot spot = insn_spot(l, s->piece->section, insn);
        u32 end = rt_of(word_in(spot.bytes + 4)) == 12 ? end_of_stub(s, insn + 1) : NO_INSN;
        if (end == insn + 2)
            note_slot(s, insn, end, read_address(l->prog->arch, field, &spot));
    } else if ((word & 0xfe800003) == (BCL_NEXT & 0xfe800003)) {
        make_rigid(s->piece, "takes its own address");
        if (word == BCL_NEXT && (word_of(s, insn + 2) & ~x_form(0, 31, 0, 0)) == MTLR && insn > s->piece->first &&
            !s->piece->is_plt)
            read_pc_stub(s, insn + 3, rt_of(word_of(s, insn + 1)), 8);
    } else if (word == d_form(OP_LD, PPC_TOC, 12, -8) && insn && piece_of(l, insn - 1)->section == s->piece->section) {
        glue(l, insn - 1, insn, "unusual global entry");
    } else if (ra_of(word) == PPC_TOC && (opcode_of(word) == OP_ADDIS || is_ld(word))) {
        return read_toc_stub(s, insn);
    }
    return insn;
}

static void check_symbols(struct scan *s, const struct symbol_table *table, const struct section *section)
{
    struct lifter *l = s->l;
    for_each(symbol, table) {
        u64 offset = symbol->st_value - section->in.sh_addr, local = PPC64_LOCAL_ENTRY_OFFSET(symbol->st_other);
        if (offset >= section->in.sh_size)
            continue;
        u32 insn = insn_at(l, section->in.sh_offset + offset);
        s->piece = piece_of(l, insn);
        if (symbol->st_shndx == SHN_UNDEF && !s->piece->is_plt) {
            /* The address of an imported function, in a program that is not position-independent. */
            make_rigid(s->piece, "takes its own address");
            mark(l, insn, MARK_ENTRY);
            read_pc_stub(s, insn, 12, 0);
        } else if (symbol->st_shndx != SHN_UNDEF && local && (local != 8 || l->scanned.at[insn].size != 8)) {
            make_rigid(s->piece, "unusual global entry");
        }
    }
}

/* In a program that is not position-independent, nothing says that these words are addresses. */
static void read_tables(const struct scan *s)
{
    struct lifter *l = s->l;
    const struct section *table = s->branch_table;
    for (u64 at = 0; table && table->bytes && at + 8 <= table->in.sh_size; at += 8) {
        u64 address = table->in.sh_addr + at, contents = load_uint(table->bytes + at, 8, ppc64_abi.big_endian);
        if (contents && !word_at(l, address)->is_dynamic && !word_at(l, address)->is_retired)
            add_stub_reference(l, address, FIELD_ABS64, contents);
    }
    const struct section *got = section_named(&l->prog->elf, ".got");
    if (got && got->bytes && got->in.sh_size >= 8 && load_uint(got->bytes, 8, ppc64_abi.big_endian) == s->toc &&
        !word_at(l, got->in.sh_addr)->is_dynamic)
        add_data_ref(l, input_place(l->prog, got->in.sh_addr), FIELD_ABS64, l->prog->anchor);
}

/* mold makes its own descriptors. */
static void read_descriptors(const struct scan *s, const struct section *table)
{
    struct lifter *l = s->l;
    for_each(evidence, &l->prog->elf.sections)
        if (evidence->role == SECTION_EVIDENCE && evidence->in.sh_info == table->index && evidence->in.sh_size)
            return;
    for (u64 at = 0; at + 8 <= table->in.sh_size; at += 8) {
        u64 address = table->in.sh_addr + at, contents = load_uint(table->bytes + at, 8, ppc64_abi.big_endian);
        target to = contents == s->toc ? l->prog->anchor : address_target(l, contents);
        word_at(l, address)->named = to;
        if (contents && !word_at(l, address)->is_dynamic)
            add_data_ref(l, input_place(l->prog, address), FIELD_ABS64, to);
    }
}

void ppc64_find_stub_references(struct lifter *l, const struct section *section)
{
    const struct elf_file *elf = &l->prog->elf;
    struct scan s = { l, .toc = address_of(l->prog, l->prog->anchor), section_named(elf, ".branch_lt") };
    read_glink(l, section);
    for_each(piece, &l->pieces) {
        s.piece = piece;
        for (u32 insn = piece->first; piece->section == section && insn < piece->declared_end; insn++)
            insn = read_insn(&s, insn);
    }
    check_symbols(&s, &elf->symtab, section);
    check_symbols(&s, &elf->dynsym, section);
    if (section != last_of(&l->pieces).section)
        return;
    read_tables(&s);
    if (l->prog->descriptors)
        read_descriptors(&s, l->prog->descriptors);
}

static void survey_insn(const struct scan *s, u32 insn)
{
    struct lifter *l = s->l;
    u32 word = word_of(s, insn);
    const struct scanned *scanned = &l->scanned.at[insn];
    if (scanned->field == FIELD_ENTRY || scanned->field == FIELD_FIXED_ENTRY) {
        if (insn != s->piece->first || insn + 1 == s->piece->end || !has_mark(l, insn, MARK_RELOCATED))
            make_rigid(s->piece, "unusual global entry");
        else
            mark(l, insn + 1, MARK_ENTRY | MARK_LABEL);
    } else if (scanned->field == FIELD_BRANCH && scanned->size == 8 && word_in(bytes_at(l, insn) + 4) != NOP) {
        make_rigid(s->piece, "saves r2 for its callee");
    } else if ((word & 0xfe800003) == (BCL_NEXT & 0xfe800003)) {
        make_rigid(s->piece, "takes its own address");
    } else if (word == d_form(OP_LD, PPC_TOC, 12, -8) && insn && piece_of(l, insn - 1)->section == s->piece->section) {
        glue(l, insn - 1, insn, "unusual global entry");
    }
}

void ppc64_survey_object(struct lifter *l)
{
    struct scan s = { .l = l };
    for_each(piece, &l->pieces) {
        s.piece = piece;
        for (u32 insn = piece->first; insn < piece->declared_end; insn++)
            survey_insn(&s, insn);
    }
    for_each(symbol, &l->prog->elf.symtab) {
        u64 local = PPC64_LOCAL_ENTRY_OFFSET(symbol->st_other);
        u32 insn =
            local && symbol->st_shndx != SHN_UNDEF ? target_insn(l, address_target(l, symbol->st_value)) : NO_INSN;
        if (insn != NO_INSN && (local != 8 || l->scanned.at[insn].size != 8))
            make_rigid(piece_of(l, insn), "unusual global entry");
    }
}

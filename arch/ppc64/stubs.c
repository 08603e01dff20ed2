/* The stubs that linkers write, which have no relocations that we can trust. A stub loads a slot, or computes an
 * address, and jumps there through r12. Stubs become ordinary functions. */
#include "ppc64/lifting.h"

enum { LONGEST_STUB = 10 };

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
    list_glink(l);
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

/* Returns the last instruction that it read. */
static u32 read_insn(const struct scan *s, u32 insn)
{
    struct lifter *l = s->l;
    u32 word = word_of(s, insn);
    if (l->scanned.at[insn].field == FIELD_PC34) {
        u32 suffix = word_in(bytes_at(l, insn) + 4);
        if (opcode_of(suffix) != OP_ADDI && rt_of(suffix) == 12 && end_of_stub(s, insn + 1) == insn + 2) {
            struct spot spot = insn_spot(l, s->piece->section, insn);
            note_slot(s, insn, insn + 2, read_address(l->prog->arch, FIELD_PC34, &spot));
        }
    } else if (word == BCL_NEXT) {
        if ((word_of(s, insn + 2) & ~x_form(0, 31, 0, 0)) == MTLR && insn > s->piece->first && !s->piece->is_plt)
            read_pc_stub(s, insn + 3, rt_of(word_of(s, insn + 1)), 8);
    } else if (ra_of(word) == PPC_TOC && (opcode_of(word) == OP_ADDIS || is_ld(word))) {
        return read_toc_stub(s, insn);
    }
    return insn;
}

/* A program that is not position-independent may have a stub whose address stands for an imported function. */
static void read_address_stubs(struct scan *s, const struct symbol_table *table, const struct section *section)
{
    for_each(symbol, table) {
        u64 offset = symbol->st_value - section->in.sh_addr;
        if (symbol->st_shndx != SHN_UNDEF || offset >= section->in.sh_size)
            continue;
        u32 insn = insn_at(s->l, section->in.sh_offset + offset);
        s->piece = piece_of(s->l, insn);
        if (!s->piece->is_plt) { /* gold's is part of glink. */
            make_rigid(s->piece, "takes its own address");
            mark(s->l, insn, MARK_ENTRY);
        }
        read_pc_stub(s, insn, 12, 0);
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
    read_address_stubs(&s, &elf->symtab, section);
    read_address_stubs(&s, &elf->dynsym, section);
    if (section != last_of(&l->pieces).section)
        return;
    read_tables(&s);
    if (l->prog->descriptors)
        read_descriptors(l);
    ppc64_survey(l);
}

/* The code that linkers make, which has no relocations: PLT entries, veneers and patches for erratum 843419.
 * The patches depend on addresses, so we undo them here, and errata.c makes those that the output needs. */
#include "aarch64/aarch64.h"
#include "lift/lifter.h"
#include "support/diag.h"

/* Null unless `size` bytes of code lie at the address. */
static u8 *code_at(const struct elf_file *elf, u64 address, u64 size)
{
    const struct section *section = section_at(elf, address);
    if (!section || section->role != SECTION_CODE || size > input_end(section) - address)
        return nullptr;
    return section->bytes + (address - section->in.sh_addr);
}

static u64 destination(unsigned field, u8 *bytes, u64 address)
{
    return read_address(&aarch64, field, &(struct spot){ .bytes = bytes, .size = 4, .address = address });
}

/* A patch is the displaced instruction and a jump back. Returns false if that is not what lies at the address. */
static bool undo_patch(const struct elf_file *elf, u64 address)
{
    u8 *patch = code_at(elf, address, 8);
    if (!patch || !is_b(a64_word(patch + 4)))
        return false;
    u64 home = destination(A64_BRANCH26, patch + 4, address + 4) - 4;
    u8 *site = code_at(elf, home, 4);
    if (site && is_b(a64_word(site)) && destination(A64_BRANCH26, site, home) == address)
        memcpy(site, patch, 4);
    memset(patch, 0, 8);
    return true;
}

static bool is_page_reloc(u32 type)
{
    return type == R_AARCH64_ADR_PREL_PG_HI21 || type == R_AARCH64_ADR_PREL_PG_HI21_NC ||
           type == R_AARCH64_ADR_GOT_PAGE || type == R_AARCH64_TLSGD_ADR_PAGE21 || type == R_AARCH64_TLSLD_ADR_PAGE21 ||
           type == R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21 || type == R_AARCH64_TLSDESC_ADR_PAGE21;
}

static void undo_at_reloc(const struct elf_file *elf, const Elf64_Rela *rela)
{
    u64 address = rela->r_offset;
    u32 type = ELF64_R_TYPE(rela->r_info);
    if (type == R_AARCH64_CALL26 || type == R_AARCH64_JUMP26 || type <= R_AARCH64_PREL16 || type == R_PLT32 ||
        type == R_GOTPCREL32)
        return;
    u8 *site = code_at(elf, address, 4);
    if (site && is_b(a64_word(site)))
        undo_patch(elf, destination(A64_BRANCH26, site, address));

    /* GNU ld's other cure is an `adr` of the page. */
    if (site && is_adr(a64_word(site)) && is_page_reloc(type) && address % 4096 >= 0xff8) {
        u64 page = destination(A64_ADR, site, address);
        if (page % 4096 == 0) {
            site[3] |= 0x80;
            write_address(&aarch64, A64_PAGE, &(struct spot){ .bytes = site, .size = 4, .address = address }, page);
        }
    }
}

static void undo_patches(struct program *prog)
{
    const struct elf_file *elf = &prog->elf;
    for (u32 i = 1; i < elf->symtab.count; i++) {
        const char *name = symbol_name(&elf->symtab, &elf->symtab.at[i]);
        if (has_prefix(name, "e843419@") || has_prefix(name, "__CortexA53843419_"))
            prog->symtab[i].is_dropped = undo_patch(elf, elf->symtab.at[i].st_value);
    }
    for_each(table, &elf->sections) {
        if (table->role != SECTION_EVIDENCE || elf->sections.at[table->in.sh_info].role != SECTION_CODE)
            continue;
        struct relocations relocations = relocations_in(elf, table);
        for_each(rela, &relocations)
            undo_at_reloc(elf, rela);
    }
}

/* Code counts from the page of this symbol, which GNU ld may put after the slots of ifuncs. */
static struct place got_base(const struct program *prog, const struct section *got)
{
    const struct symbol_table *table = &prog->elf.symtab;
    for (u32 i = 1; i < table->count; i++)
        if (prog->symtab[i].at.section == got->index &&
            strcmp(symbol_name(table, &table->at[i]), "_GLOBAL_OFFSET_TABLE_") == 0)
            return prog->symtab[i].at;
    return (struct place){ .section = got->index };
}

void aarch64_prepare(struct program *prog)
{
    const struct elf_file *elf = &prog->elf;
    if (section_named(elf, ".note.gnu.gold-version"))
        refuse("linked by gold, whose emitted relocations are wrong on AArch64; link with GNU ld, lld or mold");
    const struct section *got = section_named(elf, ".got");
    if (got)
        prog->anchor = place_target(prog, got_base(prog, got));
    prog->guards_branches = gnu_property(elf, GNU_PROPERTY_AARCH64_FEATURE_1_AND) & GNU_PROPERTY_AARCH64_FEATURE_1_BTI;
    if (!is_unlinked(elf))
        undo_patches(prog);
}

/* `adrp`, then a load, an add or both from that page, and soon an indirect jump. */
static void read_page_stub(struct lifter *l, const struct section *section, u64 offset)
{
    enum { LONGEST_STUB = 24 };
    u64 address = section->in.sh_addr + offset, length = 4;
    u8 *code = section->bytes + offset;
    while (length < LONGEST_STUB && offset + length + 4 <= section->in.sh_size &&
           (a64_word(code + length) & 0xfffffc1f) != 0xd61f0000) /* br */
        length += 4;
    if (length == LONGEST_STUB || offset + length + 4 > section->in.sh_size)
        return;

    unsigned reg = a64_rd(a64_word(code));
    for (u64 i = 4; i < length; i += 4) {
        u32 word = a64_word(code + i);
        unsigned field = aarch64_low_field(word);
        if (!field || a64_rn(word) != reg)
            continue;
        u64 to = destination(A64_PAGE, code, address) + destination(field, code + i, 0);
        add_stub_reference(l, address, A64_PAGE, to);
        add_stub_reference(l, address + i, field, to);
        if (a64_rd(word) == reg)
            return;
    }
}

/* The veneers that reach anywhere keep the address in a word after their code. */
static void read_literal_veneer(struct lifter *l, const struct section *section, u64 offset)
{
    static const u8 absolute[] = { 0x50, 0, 0, 0x58, 0, 2, 0x1f, 0xd6 };       /* ldr x16, .+8; br x16 */
    static const u8 relative[] = { 0x90, 0, 0,    0x58, 0x11, 0, 0,    0x10,   /* ldr x16, .+16; adr x17, . */
                                   0x10, 2, 0x11, 0x8b, 0,    2, 0x1f, 0xd6 }; /* add x16, x16, x17; br x16 */
    const struct elf_file *elf = &l->prog->elf;
    const u8 *code = section->bytes + offset;
    u64 address = section->in.sh_addr + offset, room = section->in.sh_size - offset;
    if (room >= 16 && memcmp(code, absolute, sizeof absolute) == 0 && elf->header.e_type == ET_EXEC)
        add_stub_reference(l, address + 8, FIELD_ABS64, load_uint(code + 8, 8, elf->big_endian));
    if (room < 24 || memcmp(code, relative, sizeof relative) != 0)
        return;

    /* The word counts from the `adr`, so as a relative word it points 12 bytes into the function. */
    u64 to = address + 4 + load_uint(code + 16, 8, elf->big_endian);
    add_stub_reference(l, address + 16, FIELD_REL64, to + 12);
    u32 start = target_insn(l, address_target(l, to)), inside = target_insn(l, address_target(l, to + 12));
    if (start != NO_INSN)
        glue(l, start, inside == NO_INSN ? start : inside, "reached by a veneer");
    mark(l, start, MARK_LABEL | MARK_ESCAPES);
}

void aarch64_find_stub_references(struct lifter *l, const struct section *section)
{
    for (u64 offset = -section->in.sh_addr % 4; offset + 4 <= section->in.sh_size; offset += 4) {
        u32 word = a64_word(section->bytes + offset);
        if ((word & 0xffffff1f) == 0x58000010) /* ldr x16 */
            read_literal_veneer(l, section, offset);
        if (!is_adrp(word))
            continue;
        u32 insn = insn_at(l, section->in.sh_offset + offset);
        if (!has_mark(l, insn, MARK_RELOCATED | MARK_SAID_DATA) && (a64_rd(word) == 16 || piece_of(l, insn)->is_plt))
            read_page_stub(l, section, offset);
    }
}

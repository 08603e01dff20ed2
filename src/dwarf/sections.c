/* Reading the debug sections, whether compressed or not, and putting new contents in their place. */
#include "arch.h"
#include "dwarf/rewriter.h"
#include "elf/debug_sections.h"
#include "elf/unlinked.h"
#include "support/diag.h"

static const char *const part_names[DEBUG_PARTS] = {
    [DEBUG_INFO] = ".debug_info",         [DEBUG_TYPES] = ".debug_types",       [DEBUG_ABBREV] = ".debug_abbrev",
    [DEBUG_LINE] = ".debug_line",         [DEBUG_ADDR] = ".debug_addr",         [DEBUG_ARANGES] = ".debug_aranges",
    [DEBUG_RANGES] = ".debug_ranges",     [DEBUG_RNGLISTS] = ".debug_rnglists", [DEBUG_LOC] = ".debug_loc",
    [DEBUG_LOCLISTS] = ".debug_loclists", [DEBUG_MACRO] = ".debug_macro",
};

void bad_dwarf(const char *what)
{
    refuse("cannot read the debug information: %s; compile it again, or drop it with --strip-debug", what);
}

/* Each entry is brought up to date when it is read. One that never is must not get a relocation for its old value. */
static void copy_addresses(struct rewriter *r, struct part *table)
{
    copy_input(r, table, table, table->in.at, table->in.end - table->in.at);
    for_each(word, &table->words)
        if (word->field == FIELD_ABS64 && word->offset + ADDRESS_SIZE <= table->out.count)
            patch_uint(table, word->offset, ADDRESS_SIZE, 0);
}

void open_parts(struct rewriter *r)
{
    struct elf_file *elf = &r->prog->elf;
    for (int i = 0; i < DEBUG_PARTS; i++) {
        struct part *part = &r->parts[i];
        part->section = debug_section(elf, part_names[i]);
        part->in = unpacked_contents(elf, part->section);
        part->out.big_endian = elf->big_endian;
        const struct section *table =
            part->section && r->prog->keeps_relocations ? relocations_for(elf, part->section) : nullptr;
        if (table) {
            part->relocations = relocations_in(elf, table);
            sort_relocations((Elf64_Rela *)part->relocations.at, part->relocations.count);
        }
    }
    copy_addresses(r, &r->parts[DEBUG_ADDR]);
}

void close_parts(struct rewriter *r)
{
    for (int i = 0; i < DEBUG_PARTS; i++)
        if (r->parts[i].section)
            set_debug_contents(&r->prog->elf, r->parts[i].section, r->parts[i].out, r->parts[i].words);
}

struct reader read_from(const struct part *part, u64 offset)
{
    struct reader in = part->in;
    skip_bytes(&in, offset);
    return in;
}

struct reader read_contribution(struct reader *in, u8 *offset_size)
{
    u64 length = read_uint(in, 4);
    *offset_size = length == DWARF3_LENGTH_64_BIT ? 8 : 4;
    if (*offset_size == 8)
        length = read_uint(in, 8);
    const u8 *start = skip_bytes(in, length);
    if (in->failed)
        bad_dwarf("a table is longer than its section");
    return (struct reader){ start, in->at, in->big_endian, false };
}

u32 begin_contribution(struct part *part, u8 offset_size)
{
    if (offset_size == 8)
        write_uint(&part->out, 4, DWARF3_LENGTH_64_BIT);
    write_uint(&part->out, offset_size, 0);
    return part->out.count;
}

void end_contribution(struct part *part, u32 body, u8 offset_size)
{
    patch_uint(part, body - offset_size, offset_size, part->out.count - body);
}

static void add_word(const struct rewriter *r, struct part *to, struct loose_word word)
{
    if (r->prog->keeps_relocations)
        push(&to->words, word);
}

static const Elf64_Rela *first_relocation(const struct part *part, u64 offset)
{
    const Elf64_Rela *all = part->relocations.at;
    return all + count_while(i, part->relocations.count, all[i].r_offset < offset);
}

static void copy_relocation(struct rewriter *r, struct part *to, const Elf64_Rela *rela, u32 offset)
{
    const struct elf_file *elf = &r->prog->elf;
    struct reloc_use use = r->prog->arch->classify_reloc(&(struct reloc_site){ .type = ELF64_R_TYPE(rela->r_info) });
    if (!ELF64_R_TYPE(rela->r_info) || ELF64_R_SYM(rela->r_info) >= elf->symtab.count)
        return;
    const struct section *named = symbol_section(elf, &elf->symtab.at[ELF64_R_SYM(rela->r_info)]);
    if (use.field == FIELD_ABS32 || use.field == FIELD_ABS64)
        add_word(r, to, (struct loose_word){ .offset = offset, is_allocated(named) ? 0 : named->index, use.field });
    else
        add_word(r, to, (struct loose_word){ .original = rela, offset });
}

void copy_input(struct rewriter *r, struct part *to, const struct part *from, const u8 *bytes, size_t size)
{
    u64 start = bytes - from->in.at;
    if (from->relocations.count)
        for (const Elf64_Rela *rela = first_relocation(from, start);
             rela <= &last_of(&from->relocations) && rela->r_offset < start + size; rela++)
            copy_relocation(r, to, rela, to->out.count + (rela->r_offset - start));
    write_bytes(&to->out, bytes, size);
}

void put_address(struct rewriter *r, struct part *to, u64 address)
{
    add_word(r, to, (struct loose_word){ .offset = to->out.count, .field = FIELD_ABS64 });
    write_uint(&to->out, ADDRESS_SIZE, address);
}

static struct section *section_for(struct rewriter *r, enum part_name name)
{
    struct part *part = &r->parts[name];
    if (!part->section)
        part->section = add_section(&r->prog->elf, part_names[name],
                                    (Elf64_Shdr){ .sh_type = SHT_PROGBITS, .sh_addralign = 1 }, SECTION_DEBUG);
    return part->section;
}

void put_offset(struct rewriter *r, struct part *to, enum part_name into, u64 offset)
{
    u8 field = r->unit.offset_size == 4 ? FIELD_ABS32 : FIELD_ABS64;
    add_word(r, to, (struct loose_word){ .offset = to->out.count, section_for(r, into)->index, field });
    write_uint(&to->out, r->unit.offset_size, offset);
}

void patch_uint(struct part *part, u32 at, size_t size, u64 value)
{
    store_uint(part->out.at + at, size, part->out.big_endian, value);
}

void insert_room(struct part *part, u32 at, u32 size)
{
    u32 after = part->out.count - at;
    write_uint(&part->out, size, 0);
    memmove(part->out.at + at + size, part->out.at + at, after);
    for (u32 i = part->words.count; i-- && part->words.at[i].offset >= at;)
        part->words.at[i].offset += size;
}

bool is_live_code(const struct rewriter *r, u64 address)
{
    const struct section *section = section_at(&r->prog->elf, address);
    return address && section && section->role == SECTION_CODE;
}

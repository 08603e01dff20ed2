/* Reading the debug sections, whether compressed or not, and putting new contents in their place. */
#include "dwarf/rewriter.h"
#include "elf/debug_sections.h"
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

void open_parts(struct rewriter *r)
{
    struct elf_file *elf = &r->prog->elf;
    for (int i = 0; i < DEBUG_PARTS; i++) {
        struct part *part = &r->parts[i];
        part->section = debug_section(elf, part_names[i]);
        part->in = unpacked_contents(elf, part->section);
        part->out.big_endian = elf->big_endian;
    }
    struct part *addresses = &r->parts[DEBUG_ADDR];
    copy_input(r, addresses, addresses, addresses->in.at, addresses->in.end - addresses->in.at);
}

void close_parts(struct rewriter *r)
{
    for (int i = 0; i < DEBUG_PARTS; i++) {
        struct part *part = &r->parts[i];
        if (!part->section && part->out.count)
            part->section = add_section(&r->prog->elf, part_names[i],
                                        (Elf64_Shdr){ .sh_type = SHT_PROGBITS, .sh_addralign = 1 }, SECTION_DEBUG);
        if (part->section)
            set_debug_contents(&r->prog->elf, part->section, part->out);
    }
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

void copy_input(struct rewriter *r, struct part *to, const struct part *from, const u8 *bytes, size_t size)
{
    (void)r, (void)from;
    write_bytes(&to->out, bytes, size);
}

void put_address(struct rewriter *r, struct part *to, u64 address)
{
    (void)r;
    write_uint(&to->out, ADDRESS_SIZE, address);
}

void put_offset(struct rewriter *r, struct part *to, enum part_name into, u64 offset)
{
    (void)into;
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
}

bool move_together(const struct rewriter *r, u64 a, u64 b)
{
    (void)r, (void)a, (void)b;
    return true;
}

bool is_live_code(const struct rewriter *r, u64 address)
{
    const struct section *section = section_at(&r->prog->elf, address);
    return address && section && section->role == SECTION_CODE;
}

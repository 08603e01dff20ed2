/* Writes the code, and every address that data holds, for the final addresses. */
#include "arch.h"
#include "ir/slices.h"
#include "layout/plan.h"
#include "support/bitset.h"

#include <stdatomic.h>

struct spot spot_at(const struct program *prog, u8 *bytes, size_t size, u64 address)
{
    return (struct spot){ bytes, size, address, address_of(prog, prog->anchor), prog->elf.big_endian };
}

static u8 *output_bytes(const struct program *prog, struct place place)
{
    if (!place.block)
        return prog->elf.sections.at[place.section].bytes + place.offset;
    const struct section *section = prog->blocks.at[place.block]->function->section;
    return section->output.at + (place_address(prog, place) - section->address);
}

static bool encode_block(const struct program *prog, const struct block *block, u64 *used_tables)
{
    struct spot spot = spot_at(prog, output_bytes(prog, (struct place){ .block = block->id }), 0, block->address);
    for_each_insn(insn, block) {
        const struct form *form = form_of(prog, insn);
        spot.size = form->size;
        memcpy(spot.bytes, form->bytes, form->size);
        bool is_ours = form->field && (!is_unlinked(&prog->elf) || is_within_section(prog, block, insn));
        if (is_ours && !write_address(prog->arch, form->field, &spot, address_of(prog, insn->target)))
            return false;
        if (kind_of(insn->target) == TARGET_TABLE)
            set_shared_bit(used_tables, id_of(insn->target));
        spot.bytes += form->size;
        spot.address += form->size;
    }
    return true;
}

struct encoder {
    const struct program *prog;
    u64 *used_tables;
    atomic_bool fits;
};

/* Fills the gap between a block and the next in memory. */
static void fill_after(const struct program *prog, const struct block *block)
{
    const struct function *function = block->function;
    const struct block *next = block->next || !function->next || function->next->section != function->section
                                   ? block->next
                                   : function->next->first;
    u64 end = block->address + block_size(prog, block);
    if (next && next->address > end)
        prog->arch->fill(function->section->output.at + (end - function->section->address), next->address - end,
                         fall_through(prog, block));
}

static void encode_slice(void *context, const struct slice *slice)
{
    struct encoder *e = context;
    for_each_function_in(function, slice) {
        prefetch_function(e->prog, function);
        for_each_block(block, function) {
            if (!encode_block(e->prog, block, e->used_tables))
                e->fits = false;
            fill_after(e->prog, block);
        }
    }
}

static bool encode_code(struct program *prog, u64 *used_tables)
{
    struct section *section = nullptr;
    for_each_function(function, prog) {
        if (function->section == section)
            continue;
        section = function->section;
        extend(&section->output, section->size);
        section->output.count = section->size;
        if (function->first->address > section->address)
            prog->arch->fill(section->output.at, function->first->address - section->address, false);
    }
    struct encoder e = { prog, used_tables, true };
    for_each_slice(prog, encode_slice, &e);
    return e.fits;
}

static bool encode_table(const struct program *prog, const struct jump_table *table)
{
    for (u32 i = 0; table->width && i < table->targets.count; i++) {
        i64 distance = (i64)(address_of(prog, table->targets.at[i]) - address_of(prog, table->base));
        i64 entry = distance >> table->shift;
        bool fits = table->is_signed ? fits_signed(entry, 8 * table->width) : fits_unsigned(entry, 8 * table->width);
        if (!fits || entry * (1 << table->shift) != distance)
            return false;
        store_uint(output_bytes(prog, table->at) + (size_t)i * table->width, table->width, prog->elf.big_endian, entry);
    }
    return true;
}

static bool encode_data_ref(const struct program *prog, const struct data_ref *ref)
{
    struct spot spot = spot_at(prog, output_bytes(prog, ref->at), word_size(ref->field), place_address(prog, ref->at));
    u64 address = address_of(prog, ref->target);
    if (ref->is_addend) {
        u64 info = load_uint(spot.bytes - WORD, WORD, prog->elf.big_endian);
        address -= place_address(prog, prog->dynsym[ELF64_R_SYM(info)].at);
    }
    return write_address(prog->arch, ref->field, &spot, address);
}

static void encode_symbol_refs(const struct program *prog)
{
    u64 *is_placed = find_placed_blocks(prog);
    for_each(ref, &prog->symbol_refs) {
        struct place code = prog->symtab[ref->symbol].at;
        store_uint(output_bytes(prog, ref->at), WORD, prog->elf.big_endian,
                   test_bit(is_placed, code.block) ? place_address(prog, code) : 0);
    }
    free(is_placed);
}

/* An even entry is an address. An odd one is a bitmap of the 63 words that come next. */
void write_packed_relocs(struct program *prog)
{
    struct section *table = section_with_role(&prog->elf, SECTION_RELR);
    if (!table)
        return;
    vec(u64) words = {};
    for_each(place, &prog->packed_relocs)
        push(&words, place_address(prog, *place));
    sort(&words, compare_u64);

    table->output.count = 0;
    for (u32 i = 0; i < words.count;) {
        write_uint(&table->output, WORD, words.at[i]);
        for (u64 base = words.at[i++] + WORD, map = 1; map; base += 63 * (u64)WORD) {
            for (map = 0; i < words.count && words.at[i] - base < 63 * (u64)WORD && (words.at[i] - base) % WORD == 0;
                 i++)
                map |= (u64)2 << (words.at[i] - base) / WORD;
            if (map)
                write_uint(&table->output, WORD, map | 1);
        }
    }
    free(words.at);
}

static void update_packed_size(const struct elf_file *elf)
{
    const struct section *table = section_with_role(elf, SECTION_RELR);
    u8 *size = dynamic_field(elf, DT_RELRSZ);
    if (table && size)
        store_uint(size, WORD, elf->big_endian, table->size);
}

bool encode_program(struct program *prog)
{
    u64 *used_tables = new_bitset(prog->tables.count);
    bool fits = encode_code(prog, used_tables);
    for (u32 i = 0; i < prog->tables.count; i++)
        fits = fits && (!test_bit(used_tables, i) || encode_table(prog, &prog->tables.at[i]));
    for_each(ref, &prog->data_refs)
        fits = fits && encode_data_ref(prog, ref);
    if (prog->symbol_refs.count)
        encode_symbol_refs(prog);
    update_packed_size(&prog->elf);
    free(used_tables);
    return fits;
}

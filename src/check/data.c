/* The addresses that lie outside the instructions. */
#include "arch.h"
#include "check/checker.h"
#include "support/bitset.h"

static void check_data_ref(const struct checker *c, const struct data_ref *ref)
{
    const struct program *prog = c->prog;
    const struct section *section = &prog->elf.sections.at[ref->at.section];
    if (ref->at.block ? !test_bit(c->is_placed, ref->at.block) : !is_allocated(section))
        return;

    /* The linker fills in such a word. */
    const struct place *place = target_place(prog, ref->target);
    if (place && &prog->elf.sections.at[place->section] == prog->elf.externals)
        return;

    u64 address = place_address(prog, ref->at), size = word_size(ref->field);
    u64 value = loaded_uint(c, address, size), meant = intended_address(c, ref->target, address);
    if (field_of(prog->arch, ref->field)->origin == FROM_PC)
        meant -= address;
    if (ref->is_addend)
        meant -= c->written.elf.dynsym.at[ELF64_R_SYM(loaded_uint(c, address - WORD, WORD))].st_value;
    if (value != meant && sign_extend(value, 8 * (int)size) != (i64)meant)
        fault(c, address, "data holds the wrong address");
}

static void check_table(const struct checker *c, const struct jump_table *table)
{
    u64 address = place_address(c->prog, table->at);
    for_each(to, &table->targets) {
        u64 meant = intended_address(c, *to, address);
        if (!table->width)
            continue;
        u64 entry = loaded_uint(c, address, table->width);
        if (table->is_signed)
            entry = sign_extend(entry, 8 * table->width);
        if (intended_address(c, table->base, address) + (entry << table->shift) != meant)
            fault(c, address, "a jump table leads to the wrong case");
        address += table->width;
    }
}

static void check_tables(const struct checker *c)
{
    const struct program *prog = c->prog;
    u64 *is_checked = new_bitset(prog->tables.count);
    for_each_function(function, prog)
        for_each_block(block, function) {
            target to = block->count ? last_insn(block)->target : 0;
            if (kind_of(to) == TARGET_TABLE && claim_bit(is_checked, id_of(to)))
                check_table(c, target_table(prog, to));
        }
    free(is_checked);
}

static void check_packed_relocs(const struct checker *c)
{
    const struct section *table = section_with_role(&c->written.elf, SECTION_RELR);
    vec(u64) meant = {};
    for_each(place, &c->prog->packed_relocs)
        push(&meant, place_address(c->prog, *place));
    sort(&meant, compare_u64);

    u32 found = 0;
    u64 base = 0;
    for (u64 address = table ? table->in.sh_addr : 0; table && address < input_end(table); address += WORD) {
        u64 entry = loaded_uint(c, address, WORD);
        bool is_bitmap = entry & 1;
        for (u64 bit = is_bitmap; bit < (is_bitmap ? 64 : 1); bit++)
            if ((!is_bitmap || (entry >> bit & 1)) &&
                (found == meant.count || meant.at[found++] != (is_bitmap ? base + bit * WORD : entry)))
                fault(c, address, "a packed relocation names the wrong word");
        base = is_bitmap ? base + 63 * (u64)WORD : entry;
    }
    if (found != meant.count)
        fault(c, meant.at[found], "a word has lost its packed relocation");
    free(meant.at);
}

static void check_exports(const struct checker *c)
{
    const struct program *prog = c->prog;
    const struct symbol_table *table = &c->written.elf.dynsym;
    if (table->count != prog->elf.dynsym.count)
        fault(c, 0, "dynamic symbols are lost");
    for (u32 i = 1; i < table->count; i++) {
        const struct symbol_place *place = &prog->dynsym[i];
        u64 value = table->at[i].st_value;
        if (place->at.block)
            intended_address(c, place->at.block, value);
        if (value != (place->descriptor ? address_of(prog, place->descriptor) : place_address(prog, place->at)))
            fault(c, value, "a dynamic symbol has the wrong value");
    }
}

void check_data(const struct checker *c)
{
    u64 entry = c->written.elf.header.e_entry;
    if (entry != intended_address(c, c->prog->entry, entry))
        fault(c, entry, "the entry point is wrong");
    check_exports(c);
    for_each(ref, &c->prog->data_refs)
        check_data_ref(c, ref);
    check_tables(c);
    check_packed_relocs(c);
}

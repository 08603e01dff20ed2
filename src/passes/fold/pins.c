/* A program may compare the address of any function that it takes or exports, except that of a destructor: C++ gives it
 * no way to get one, so a virtual table may hold any equal function in its place. */
#include "arch.h"
#include "ir/unwind.h"
#include "passes/fold/fold.h"
#include "support/bitset.h"
#include "support/range.h"

static bool is_destructor(const struct function *function)
{
    static const char *const names[] = { "_ZN*D[012]Ev", "_ZThn*D[012]Ev", "_ZTv*D[012]Ev", nullptr };
    return function->name && matches_any(function->name, names);
}

static range_vec find_virtual_tables(const struct program *prog)
{
    range_vec tables = {};
    for_each(symbol, &prog->elf.symtab) {
        const char *name = symbol_name(&prog->elf.symtab, symbol);
        if (symbol->st_size && (has_prefix(name, "_ZTV") || has_prefix(name, "_ZTC")))
            push(&tables, (struct range){ symbol->st_value, symbol->st_value + symbol->st_size });
    }
    sort(&tables, compare_u64);
    return tables;
}

/* Where the running program finds the address. */
static u64 word_address(const struct program *prog, const struct data_ref *ref)
{
    const struct section *section = &prog->elf.sections.at[ref->at.section];
    if (section->in.sh_type != SHT_RELA)
        return place_address(prog, ref->at);
    return load_uint(section->bytes + ref->at.offset - ref->at.offset % sizeof(Elf64_Rela), 8, prog->elf.big_endian);
}

static void pin(const struct program *prog, u64 *pins, target to)
{
    set_shared_bit(pins, id_holding(prog, to));
}

/* Clears the pins of the destructors in virtual tables and of code that pointers reach through a descriptor, and sets
 * those of all else that data names. */
static void pin_from_data(const struct program *prog, u64 *pins)
{
    range_vec tables = find_virtual_tables(prog);
    u32_vec named = {};
    for_each(ref, &prog->data_refs) {
        const struct block *block = target_block(prog, ref->target);
        u64 address = word_address(prog, ref);
        if (block && tables.count && block == block->function->first && is_destructor(block->function) &&
            bsearch(&address, tables.at, tables.count, sizeof *tables.at, compare_with_range))
            clear_bit(pins, block->id);
        else if (block && prog->descriptors && ref->holder == prog->descriptors->index)
            clear_bit(pins, block->id);
        else
            push(&named, ref->target);
        if (ref->at.block)
            push(&named, ref->at.block);
    }
    for_each(to, &named)
        pin(prog, pins, *to);
    free(named.at);
    free(tables.at);
}

/* A rigid function cannot widen a branch. */
static bool pins_target(const struct program *prog, const struct function *function, const struct insn *insn)
{
    struct gist gist = gist_of(prog, insn);
    if (function->rigid && field_of(prog->arch, gist.field)->reach < prog->arch->branch_reach)
        return true;
    const struct block *to =
        gist.kind == INSN_CALL || gist.kind == INSN_JUMP ? nullptr : block_holding(prog, insn->target);
    return to && to->escapes;
}

struct pinner {
    const struct program *prog;
    u64 *pins;
};

static void pin_from_code(void *context, const struct slice *slice)
{
    const struct pinner *p = context;
    for_each_function_in(function, slice) {
        if (function->falls_through)
            pin(p->prog, p->pins, function->next->first->id);
        for_each_block(block, function)
            for_each_insn(insn, block)
                if (insn->target && pins_target(p->prog, function, insn))
                    pin(p->prog, p->pins, insn->target);
    }
}

u64 *find_pins(const struct program *prog)
{
    u64 *pins = new_bitset(prog->blocks.count);
    for_each_function(function, prog)
        for_each_block(block, function)
            if (block->escapes || block->is_label)
                set_bit(pins, block->id);
    pin_from_data(prog, pins);
    for_each_slice(prog, pin_from_code, &(struct pinner){ prog, pins });
    for (u32 i = 0; i < prog->elf.dynsym.count; i++)
        set_bit(pins, prog->dynsym[i].at.block);
    for_each(table, &prog->handler_tables)
        pin(prog, pins, table->personality);
    pin(prog, pins, prog->entry);
    return pins;
}

bool is_replaceable(const struct function *function, const u64 *pins)
{
    if (function->rigid || function->falls_through || function->first->is_data || function->first->is_label ||
        !has_prefix(function->section->name, ".text"))
        return false;
    for (const struct block *block = function->first->next; block; block = block->next)
        if (test_bit(pins, block->id))
            return false;
    return true;
}

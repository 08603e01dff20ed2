/* The symbol tables of the output. */
#include "layout/symbols.h"

#include "arch.h"
#include "support/bitset.h"

#include <inttypes.h>

struct writer {
    struct program *prog;
    u64 *is_placed; /* By block. */
    struct buffer *symbols, *names;
};

static void write_symbol(struct buffer *out, Elf64_Sym symbol)
{
    write_uint(out, 4, symbol.st_name);
    write_bytes(out, (u8[]){ symbol.st_info, symbol.st_other }, 2);
    write_uint(out, 2, symbol.st_shndx);
    write_uint(out, 8, symbol.st_value);
    write_uint(out, 8, symbol.st_size);
}

/* In an object file, a symbol counts from the start of its section. */
static u64 symbol_base(const struct program *prog, const struct section *section)
{
    return is_unlinked(&prog->elf) ? section->address : 0;
}

static Elf64_Sym moved_symbol(const struct writer *w, Elf64_Sym symbol, const struct symbol_place *place)
{
    const struct program *prog = w->prog;
    const struct block *block = prog->blocks.at[place->at.block], *end = prog->blocks.at[place->end_block];
    const struct section *section = block ? block->function->section : &prog->elf.sections.at[place->at.section];
    symbol.st_value = place_address(prog, place->at);
    if (symbol.st_shndx == SHN_UNDEF)
        return symbol;
    if (symbol.st_shndx < SHN_LORESERVE)
        symbol.st_shndx = (block ? section : &prog->elf.sections.at[symbol.st_shndx])->new_index;
    if (block && prog->arch->adjust_symbol)
        prog->arch->adjust_symbol(prog, &symbol, block);
    if (block && symbol.st_size) {
        bool ends_early = end && test_bit(w->is_placed, end->id) && end->function == block->function &&
                          end->address >= symbol.st_value;
        symbol.st_size = (ends_early ? end->address : block->function->end) - symbol.st_value;
    } else if (is_rebuilt(section)) {
        symbol.st_size = 0;
    }
    if (place->descriptor) {
        symbol.st_value = address_of(prog, place->descriptor);
        symbol.st_shndx = prog->descriptors->new_index;
        section = prog->descriptors;
    }
    symbol.st_value -= symbol_base(prog, section);
    return symbol;
}

static void add_local(struct writer *w, u32 name, int type, const struct block *block, u64 size)
{
    const struct section *section = block->function->section;
    write_symbol(w->symbols, (Elf64_Sym){ name, ELF64_ST_INFO(STB_LOCAL, type), STV_DEFAULT, section->new_index,
                                          block->address - symbol_base(w->prog, section), size });
}

static void add_section_symbols(struct writer *w)
{
    for_each(section, &w->prog->elf.sections) {
        u32 type = section->in.sh_type;
        if (!section->new_index || (!is_allocated(section) && (type == SHT_RELA || type == SHT_SYMTAB ||
                                                               type == SHT_STRTAB || type == SHT_GROUP)))
            continue;
        section->symbol = w->symbols->count / sizeof(Elf64_Sym);
        write_symbol(w->symbols, (Elf64_Sym){ .st_info = ELF64_ST_INFO(STB_LOCAL, STT_SECTION),
                                              .st_shndx = section->new_index,
                                              .st_value = section->address - symbol_base(w->prog, section) });
    }
}

static void add_mapping_symbols(struct writer *w)
{
    const struct arch *arch = w->prog->arch;
    u32 code = write_string(w->names, arch->code_mark), data = write_string(w->names, arch->data_mark);
    const struct block *previous = nullptr;
    for_each_function(function, w->prog)
        for_each_block(block, function) {
            if (!block->count)
                continue;
            if (!previous || previous->is_data != block->is_data || previous->function->section != function->section)
                add_local(w, block->is_data ? data : code, STT_NOTYPE, block, 0);
            previous = block;
        }
}

/* Clang's outliner uses the same names. */
static u64 first_free_number(const struct symbol_table *table)
{
    u64 number = 0;
    for_each(symbol, table) {
        const char *name = symbol_name(table, symbol);
        if (has_prefix(name, OUTLINED_PREFIX))
            number = MAX(number, (u64)(u32)strtoul(name + strlen(OUTLINED_PREFIX), nullptr, 10) + 1);
    }
    return number;
}

static const char *new_label(struct program *prog, const char *prefix, u64 *number)
{
    char name[64];
    snprintf(name, sizeof name, "%s%" PRIu64, prefix, (*number)++);
    return arena_copy(&prog->arena, name, strlen(name) + 1);
}

/* Each runs on to the end of the blocks that it falls through. One that begins the function is just the function. */
static void list_shared_parts(struct program *prog, const struct function *function, u64 *number)
{
    bool is_inside = false;
    for_each_block(block, function) {
        if (block->is_shared && block->address != function->first->address) {
            push(&prog->shared, (struct shared_code){ block, .label = new_label(prog, OUTLINED_PREFIX, number) });
            is_inside = true;
        }
        if (is_inside)
            last_of(&prog->shared).end = block->address + block_size(prog, block);
        is_inside = is_inside && fall_through(prog, block);
    }
}

void label_shared_code(struct program *prog)
{
    u64 outlined = first_free_number(&prog->elf.symtab), veneers = 0;
    for_each_function(function, prog) {
        if (function->kind == FUNCTION_OUTLINED || function->kind == FUNCTION_BODY)
            function->label = new_label(prog, OUTLINED_PREFIX, &outlined);
        if (function->kind == FUNCTION_VENEER)
            function->label = new_label(prog, "__pleat_veneer_", &veneers);
        if (is_shared(function))
            push(&prog->shared, (struct shared_code){ function->first, function->end, function->label });
        else
            list_shared_parts(prog, function, &outlined);
    }
}

static void add_generated_symbols(struct writer *w)
{
    for_each(code, &w->prog->shared)
        add_local(w, write_string(w->names, code->label), STT_FUNC, code->first, code->end - code->first->address);
    for_each_function(function, w->prog) {
        if (!function->label || is_shared(function))
            continue;
        u64 size = function->end - function->first->address;
        add_local(w, write_string(w->names, function->label), STT_FUNC, function->first, size);
        if (function->name)
            add_local(w, write_string(w->names, function->name), STT_FUNC, function->first, size);
    }
}

/* Ours come first, so that they seem to belong to no source file. */
static void write_symtab(struct writer *w)
{
    const struct program *prog = w->prog;
    const struct symbol_table *table = &prog->elf.symtab;
    w->symbols = &table->section->output;
    w->names = &table->strings->output;
    write_bytes(w->names, table->strings->bytes, table->strings->in.sh_size);
    write_symbol(w->symbols, (Elf64_Sym){});
    if (prog->keeps_relocations)
        add_section_symbols(w);
    if (prog->arch->code_mark)
        add_mapping_symbols(w);
    add_generated_symbols(w);

    u32 first_global = table->section->in.sh_info;
    table->section->in.sh_info = w->symbols->count / sizeof(Elf64_Sym);
    for (u32 i = 1; i < table->count; i++) {
        struct symbol_place *place = &prog->symtab[i];
        if (place->is_dropped || (place->at.block && !test_bit(w->is_placed, place->at.block)))
            continue;
        place->new_index = w->symbols->count / sizeof(Elf64_Sym);
        write_symbol(w->symbols, moved_symbol(w, table->at[i], place));
        table->section->in.sh_info += i < first_global;
    }
    table->section->size = w->symbols->count;
    table->strings->size = w->names->count;
}

void write_symbols(struct program *prog)
{
    struct writer w = { prog, .is_placed = find_placed_blocks(prog) };
    const struct symbol_table *dynamic = &prog->elf.dynsym;
    for (u32 i = 0; i < dynamic->count; i++)
        write_symbol(&dynamic->section->output, moved_symbol(&w, dynamic->at[i], &prog->dynsym[i]));
    write_symtab(&w);
    free(w.is_placed);
}

/* Finding the code that a record names. */
#include "profile/reader.h"

enum { STRETCH_SIZE = 256 };

static int compare_origins(const void *a, const void *b)
{
    const struct block *const *x = a, *const *y = b;
    return COMPARE((*x)->origin, (*y)->origin);
}

void list_blocks(struct profile *p)
{
    for_each_function(function, p->prog)
        for_each_block(block, function)
            if (block->count)
                push(&p->blocks, block);
    sort(&p->blocks, compare_origins);
    for_each(block, &p->blocks) {
        while (p->blocks_before_stretch.count <= (*block)->origin / STRETCH_SIZE)
            push(&p->blocks_before_stretch, p->origins.count);
        push(&p->origins, (*block)->origin);
    }
}

void list_symbols(struct profile *p, int (*compare)(const void *, const void *))
{
    const struct elf_file *elf = &p->prog->elf;
    const char *file = "";
    for (u32 i = 1; i < elf->symtab.count; i++) {
        const Elf64_Sym *symbol = &elf->symtab.at[i];
        const char *name = symbol_name(&elf->symtab, symbol);
        const struct place *at = &p->prog->symtab[i].at;
        const struct block *block = p->prog->blocks.at[at->block];
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FILE)
            file = name;
        else if (block && *name)
            push(&p->symbols, (struct code_symbol){ name, ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ? file : nullptr,
                                                    block->address + at->offset, block->origin + at->offset,
                                                    p->prog->symtab[i].descriptor ? 0 : symbol->st_size });
    }
    sort(&p->symbols, compare);
}

u32 first_symbol_from(const struct profile *p, const struct code_symbol *key,
                      int (*compare)(const void *, const void *))
{
    return count_while(i, p->symbols.count, compare(&p->symbols.at[i], key) < 0);
}

u32 blocks_before(const struct profile *p, u64 origin)
{
    if (origin / STRETCH_SIZE >= p->blocks_before_stretch.count)
        return p->origins.count;
    u32 count = p->blocks_before_stretch.at[origin / STRETCH_SIZE];
    while (count < p->origins.count && p->origins.at[count] < origin)
        count++;
    return count;
}

static int compare_with_insn(const void *key, const void *element)
{
    return COMPARE(*(const u64 *)key, ((const struct insn *)element)->origin);
}

const struct block *block_at_origin(const struct profile *p, u64 origin)
{
    u32 before = blocks_before(p, origin + 1);
    return before ? p->blocks.at[before - 1] : nullptr;
}

const struct insn *insn_starting_at(const struct profile *p, u64 origin)
{
    const struct block *block = block_at_origin(p, origin);
    return block ? bsearch(&origin, block->insns, block->count, sizeof *block->insns, compare_with_insn) : nullptr;
}

bool starts_insn(const struct profile *p, const struct code_symbol *symbol, u64 offset)
{
    const struct block *block = symbol ? block_at_origin(p, symbol->origin + offset) : nullptr;
    return block && (!symbol->size || offset < symbol->size) &&
           (block->function->rigid || insn_starting_at(p, symbol->origin + offset));
}

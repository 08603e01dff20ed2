/* Where every function has a descriptor, the descriptor alone must not keep its code alive, or make it escape. */
#include "lift/lifter.h"
#include "support/bitset.h"

static void note_use(const struct program *prog, u64 *used, target to)
{
    const struct place *place = target_place(prog, to);
    if (!place || place->section != prog->descriptors->index || (u64)place->offset >= prog->descriptors->in.sh_size)
        return;
    u64 word = place->offset / WORD;
    for (u64 first = word - MIN(word, 2); first <= word; first++)
        set_bit(used, first);
}

static bool is_loader_entry(const struct program *prog, const struct data_ref *ref)
{
    return prog->elf.sections.at[ref->at.section].in.sh_type == SHT_RELA;
}

/* A bit for each word at which a descriptor that is in use may start. */
static u64 *find_used(const struct lifter *l)
{
    const struct program *prog = l->prog;
    u64 *used = new_bitset(prog->descriptors->in.sh_size / WORD);
    note_use(prog, used, prog->entry);
    for_each(insn, &l->insns)
        note_use(prog, used, insn->target);
    for_each(ref, &prog->data_refs)
        if (!is_loader_entry(prog, ref) || ref->holder != ref->at.section)
            note_use(prog, used, ref->target);
    for_each(table, &prog->handler_tables)
        note_use(prog, used, table->personality);
    for (u32 i = 1; i < prog->elf.dynsym.count; i++)
        note_use(prog, used, prog->dynsym[i].descriptor);
    return used;
}

/* The word of the descriptors' section in which the running program finds the address. */
static u64 word_of(const struct program *prog, const struct data_ref *ref)
{
    if (!is_loader_entry(prog, ref))
        return ref->at.offset / WORD;
    const u8 *entry = prog->elf.sections.at[ref->at.section].bytes + ref->at.offset - offsetof(Elf64_Rela, r_addend);
    return (load_uint(entry, WORD, prog->elf.big_endian) - prog->descriptors->in.sh_addr) / WORD;
}

void weaken_unused_descriptors(struct lifter *l)
{
    struct program *prog = l->prog;
    if (!prog->descriptors || is_unlinked(&prog->elf))
        return;
    u64 *used = find_used(l), words = prog->descriptors->in.sh_size / WORD;
    u32 *symbols = allocate(words + 1, sizeof *symbols), kept = 0;
    for (u32 i = 1; i < prog->elf.symtab.count; i++)
        if (prog->symtab[i].descriptor)
            symbols[target_place(prog, prog->symtab[i].descriptor)->offset / WORD] = i;

    for_each(ref, &prog->data_refs) {
        bool is_code = ref->holder == prog->descriptors->index && kind_of(ref->target) == TARGET_ORIGIN;
        u64 word = is_code ? word_of(prog, ref) : words;
        if (word < words && symbols[word] && !test_bit(used, word))
            push(&prog->symbol_refs, (struct symbol_ref){ ref->at, symbols[word] });
        else
            prog->data_refs.at[kept++] = *ref;
    }
    prog->data_refs.count = kept;
    free(symbols);
    free(used);
}

#include "analysis/reachable.h"

#include "analysis/graph.h"
#include "support/bitset.h"
#include "unwind/unwind.h"

struct search {
    const struct program *prog;
    u64 *found, *found_tables, *found_functions;
    block_vec work;
    bool skips_jumps;
};

static void find(struct search *s, struct block *block)
{
    if (block && claim_bit(s->found, block->id))
        push(&s->work, block);
}

static void find_target(struct search *s, target to)
{
    const struct jump_table *table = target_table(s->prog, to);
    if (!table) {
        find(s, block_holding(s->prog, to));
    } else if (claim_bit(s->found_tables, id_of(to))) {
        find(s, s->prog->blocks.at[table->at.block]);
        find(s, block_holding(s->prog, table->base));
        for_each(entry, &table->targets)
            find(s, block_holding(s->prog, *entry));
    }
}

static void find_named_by(struct search *s, const struct block *block)
{
    for_each_insn(insn, block) {
        if (insn->target &&
            !(s->skips_jumps && form_of(s->prog, insn)->kind == INSN_JUMP && target_block(s->prog, insn->target)))
            find_target(s, insn->target);
        find(s, landing_pad(s->prog, insn));
    }
}

static struct search search_outside_code(const struct program *prog)
{
    struct search s = { prog, new_bitset(prog->blocks.count), new_bitset(prog->tables.count),
                        .found_functions = new_bitset(prog->function_count) };
    find_target(&s, prog->entry);
    for_each(ref, &prog->data_refs) {
        find(&s, prog->blocks.at[ref->at.block]);
        find_target(&s, ref->target);
    }
    for (u32 i = 0; i < prog->elf.dynsym.count; i++)
        find(&s, prog->blocks.at[prog->dynsym[i].at.block]);
    for_each(table, &prog->handler_tables) {
        find_target(&s, table->personality);
        find_target(&s, table->opaque_lsda);
        for_each(type, &table->types)
            find_target(&s, *type);
    }
    return s;
}

static u64 *end_search(struct search *s)
{
    free(s->found_tables);
    free(s->found_functions);
    free(s->work.at);
    return s->found;
}

/* Code in any other section may be found through the section's bounds, or by a tool that knows its name. */
bool is_root(const struct function *function)
{
    return function->is_kept || function->kind == FUNCTION_PLT || !has_prefix(function->section->name, ".text");
}

/* A barrier after a branch is there to stop speculation. */
static bool is_barrier(const struct program *prog, const struct block *block)
{
    enum { BARRIER = FORM_PINNED | FORM_EFFECT };
    return block && block->count && (form_of(prog, block->insns)->flags & (BARRIER | FORM_LOADS)) == BARRIER;
}

u64 *find_reachable(const struct program *prog, const u64 *roots)
{
    struct search s = search_outside_code(prog);
    for_each_function(function, prog)
        for_each_block(block, function)
            if ((block == function->first && is_root(function)) || (roots && test_bit(roots, block->id)))
                find(&s, block);
    while (s.work.count) {
        const struct block *block = pop(&s.work);
        if (claim_bit(s.found_functions, block->function->id))
            for_each_block(other, block->function)
                if (other->is_data || block->function->rigid)
                    find(&s, other);
        find_named_by(&s, block);
        find(&s, is_barrier(prog, block->next) ? block->next : fall_through(prog, block));
    }
    return end_search(&s);
}

static u64 *search_labels(const struct program *prog, bool skips_jumps)
{
    struct search s = search_outside_code(prog);
    s.skips_jumps = skips_jumps;
    for (u32 i = 0; i < prog->elf.symtab.count; i++)
        if (!prog->symtab[i].is_dropped) {
            set_bit(s.found, prog->symtab[i].at.block);
            set_bit(s.found, prog->symtab[i].end_block);
        }
    for_each_function(function, prog)
        for_each_block(block, function) {
            find_named_by(&s, block);
            s.work.count = 0;
        }
    return end_search(&s);
}

u64 *find_labels(const struct program *prog)
{
    return search_labels(prog, false);
}

u64 *find_labels_besides_jumps(const struct program *prog)
{
    return search_labels(prog, true);
}

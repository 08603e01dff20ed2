#include "analysis/reachable.h"

#include "analysis/graph.h"
#include "ir/slices.h"
#include "ir/unwind.h"
#include "support/bitset.h"
#include "support/parallel.h"

enum { SOURCES_EACH = 256 };

struct search {
    const struct program *prog;
    u64 *found, *found_tables;
    u32_vec *work; /* Null if nothing more follows from what is found. */
    const u64 *roots;
    bool skips_jumps;
};

static void find(const struct search *s, u32 id)
{
    if (id && claim_shared_bit(s->found, id) && s->work)
        push(s->work, id);
}

static void find_target(const struct search *s, target to)
{
    const struct jump_table *table = target_table(s->prog, to);
    if (!table) {
        find(s, id_holding(s->prog, to));
    } else if (claim_shared_bit(s->found_tables, id_of(to))) {
        find(s, table->at.block);
        find(s, id_holding(s->prog, table->base));
        for_each(entry, &table->targets)
            find(s, id_holding(s->prog, *entry));
    }
}

/* The one test is seldom true, since most instructions name nothing, or what has been found. Block 0 always has. */
static inline void find_named_by(const struct search *s, const struct insn *insn, const struct insn *end)
{
    for (const u64 *found = s->found; insn < end; insn++) {
        u32 id = kind_of(insn->target) == TARGET_BLOCK ? insn->target : 0;
        if ((!test_shared_bit(found, id)) | (id != insn->target))
            find_target(s, insn->target);
        if (insn->region)
            find(s, landing_pad_id(s->prog, insn));
    }
}

static struct search search_outside_code(const struct program *prog)
{
    struct search s = { prog, new_bitset(prog->blocks.count), .found_tables = new_bitset(prog->tables.count) };
    set_bit(s.found, 0);
    find_target(&s, prog->entry);
    for_each(ref, &prog->data_refs) {
        find(&s, ref->at.block);
        find_target(&s, ref->target);
    }
    for (u32 i = 0; i < prog->elf.dynsym.count; i++)
        find(&s, prog->dynsym[i].at.block);
    for_each(table, &prog->handler_tables) {
        find_target(&s, table->personality);
        find_target(&s, table->opaque_lsda);
        for_each(type, &table->types)
            find_target(&s, *type);
    }
    return s;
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
    return block && block->count && (gist_of(prog, block->insns).flags & (BARRIER | FORM_LOADS)) == BARRIER;
}

static void find_all_from(const struct search *s, const struct block *block)
{
    const struct block *next = is_barrier(s->prog, block->next) ? block->next : fall_through(s->prog, block);
    find_named_by(s, block->insns, block->insns + block->count);
    find(s, next ? next->id : 0);
}

/* What stays as long as any of the function does. */
static void find_fixed_parts(const struct search *s, const struct function *function)
{
    for_each_block(block, function)
        if (block->is_data || function->rigid)
            find(s, block->id);
}

static void search_from_roots(void *context, const struct slice *slice)
{
    const struct search *s = context;
    for_each_function_in(function, slice) {
        bool has_root = false;
        if (is_root(function))
            find(s, function->first->id);
        for_each_block(block, function)
            if (s->roots && test_bit(s->roots, block->id)) {
                has_root = true;
                find(s, block->id);
                find_all_from(s, block);
            }
        if (has_root)
            find_fixed_parts(s, function);
    }
}

struct flood {
    struct search search;
    u32_vec sources;
    u64 *found_functions;
};

/* Whichever task finds a block first follows it. */
static void flood_from(void *context, u32 task)
{
    const struct flood *flood = context;
    struct search s = flood->search;
    u32_vec work = {};
    s.work = &work;
    for (u32 i = task * SOURCES_EACH; i < MIN((task + 1) * SOURCES_EACH, flood->sources.count); i++)
        for (push(&work, flood->sources.at[i]); work.count;) {
            const struct block *block = s.prog->blocks.at[pop(&work)];
            if (claim_shared_bit(flood->found_functions, block->function->id))
                find_fixed_parts(&s, block->function);
            find_all_from(&s, block);
        }
    free(work.at);
}

u64 *find_reachable(const struct program *prog, const u64 *roots)
{
    struct flood flood = { search_outside_code(prog), .found_functions = new_bitset(prog->function_count) };
    flood.search.roots = roots;
    for_each_slice(prog, search_from_roots, &flood.search);
    for_each_bit(id, flood.search.found, prog->blocks.count)
        if (id && (!roots || !test_bit(roots, id)))
            push(&flood.sources, id);
    parallel_for(flood.sources.count / SOURCES_EACH + 1, flood_from, &flood);
    free(flood.sources.at);
    free(flood.found_functions);
    free(flood.search.found_tables);
    return flood.search.found;
}

static void find_labels_in(void *context, const struct slice *slice)
{
    const struct search s = *(const struct search *)context;
    for_each_function_in(function, slice)
        for_each_block(block, function) {
            const struct insn *end = block->insns + block->count;
            if (s.skips_jumps && block->count && gist_of(s.prog, end - 1).kind == INSN_JUMP &&
                kind_of(end[-1].target) == TARGET_BLOCK)
                find(&s, landing_pad_id(s.prog, --end));
            find_named_by(&s, block->insns, end);
        }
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
    for_each_slice(prog, find_labels_in, &s);
    free(s.found_tables);
    return s.found;
}

u64 *find_labels(const struct program *prog)
{
    return search_labels(prog, false);
}

u64 *find_labels_besides_jumps(const struct program *prog)
{
    return search_labels(prog, true);
}

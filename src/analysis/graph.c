#include "analysis/graph.h"

#include "ir/slices.h"
#include "support/bitset.h"

static void add_successor(block_vec *out, struct block *block)
{
    if (block && (!out->count || last_of(out) != block))
        push(out, block);
}

void find_exits(const struct program *prog, const struct block *block, block_vec *out)
{
    struct exits exits = exits_of(prog, block);
    out->count = 0;
    for (u32 exit; (exit = next_exit(&exits));)
        add_successor(out, prog->blocks.at[exit]);
}

void find_successors(const struct program *prog, const struct block *block, block_vec *out)
{
    struct successors successors = successors_of(prog, block);
    out->count = 0;
    for (u32 id; (id = next_successor(prog, &successors));)
        add_successor(out, prog->blocks.at[id]);
}

struct entry_search {
    const struct program *prog;
    u64 *entries;
};

static inline void note_edge(const struct entry_search *s, const struct function *from, u32 to)
{
    if (to && s->prog->blocks.at[to]->function != from)
        set_shared_bit(s->entries, to);
}

static void find_entries_in(const struct entry_search *s, const struct block *block)
{
    const struct program *prog = s->prog;
    const struct function *function = block->function;
    if (block->escapes || block->is_label || function->rigid)
        set_shared_bit(s->entries, block->id);
    if (!block->next && fall_through(prog, block))
        set_shared_bit(s->entries, fall_through(prog, block)->id);
    for_each_insn(insn, block) {
        if (landing_pad_id(prog, insn) && gist_of(prog, insn).may_throw)
            note_edge(s, function, landing_pad_id(prog, insn));
        if (target_table(prog, insn->target)) {
            for_each(entry, &target_table(prog, insn->target)->targets)
                note_edge(s, function, kind_of(*entry) == TARGET_BLOCK ? *entry : 0);
        } else if (branch_target_id(prog, insn) && gist_of(prog, insn).is_call) {
            set_shared_bit(s->entries, insn->target);
        } else {
            note_edge(s, function, branch_target_id(prog, insn));
        }
    }
}

static void find_entries_from(void *context, const struct slice *slice)
{
    for_each_function_in(function, slice)
        for_each_block(block, function)
            find_entries_in(context, block);
}

u64 *find_entries(const struct program *prog)
{
    struct entry_search s = { prog, new_bitset(prog->blocks.count) };
    for_each_slice(prog, find_entries_from, &s);
    return s.entries;
}

#include "analysis/graph.h"

#include "ir/slices.h"
#include "ir/unwind.h"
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
    find_exits(prog, block, out);
    for_each_insn(insn, block)
        if (landing_pad_id(prog, insn) && gist_of(prog, insn).may_throw)
            add_successor(out, landing_pad(prog, insn));
}

struct entry_search {
    const struct program *prog;
    u64 *entries;
};

static void find_entries_from(void *context, const struct slice *slice)
{
    const struct entry_search *s = context;
    block_vec successors = {};
    for_each_function_in(function, slice)
        for_each_block(block, function) {
            if (block->escapes || block->is_label || function->rigid)
                set_shared_bit(s->entries, block->id);
            for_each_insn(insn, block)
                if (branch_target_id(s->prog, insn) && gist_of(s->prog, insn).is_call)
                    set_shared_bit(s->entries, insn->target);
            find_successors(s->prog, block, &successors);
            for_each(successor, &successors)
                if ((*successor)->function != function)
                    set_shared_bit(s->entries, (*successor)->id);
        }
    free(successors.at);
}

u64 *find_entries(const struct program *prog)
{
    struct entry_search s = { prog, new_bitset(prog->blocks.count) };
    for_each_slice(prog, find_entries_from, &s);
    return s.entries;
}
